#pragma once

#include <atomic>
#include <chrono>
#include <stop_token>

#include "service/jobs/context.hpp"

namespace ktune::service {

/// Returns false if stopped first.
bool sleep_unless_stopped(double time_s, const std::stop_token& stop);

/// Tells when a background Job would be in nobody's way.
class IdleWatch {
public:
    explicit IdleWatch(const Context& context) : context_(context) {}

    /// A program has asked for an Answer, so it is about to use a device.
    void note_lookup() { last_lookup_ = std::chrono::steady_clock::now(); }

    /// Watches the device for about `time_s`, in which the daemon must not use it. It goes by the
    /// load on a CPU, by NVML where the driver has it, and else by a quiet spell of look-ups.
    [[nodiscard]] bool is_idle(const Device& device, std::size_t twin, double time_s,
                               const std::stop_token& stop) const;

private:
    const Context& context_;
    std::atomic<std::chrono::steady_clock::time_point> last_lookup_{};
};

}  // namespace ktune::service
