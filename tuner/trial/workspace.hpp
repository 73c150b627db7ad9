#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/plan/host.hpp"
#include "tuner/spec/fixture.hpp"
#include "tuner/trial/guarded_buffer.hpp"
#include "tuner/trial/stage.hpp"

namespace ktune {

/// Host memory that is not cleared, and in huge pages where it is large: first touching its pages
/// would otherwise take longer than filling them.
[[nodiscard]] HostBytes allocate_on_host(std::size_t size);

/// The inputs on the host, beside outputs that hold the first poison, or zeros if they are cleared.
struct HostCopy {
    HostData data;
    std::vector<HostBytes> storage;
};

/// The buffers of one Problem on the device, with a second copy of each input to restore it from.
class Workspace {
public:
    /// `plan` is any Plan of the Problem. Fills the inputs and runs the set-up launches.
    Workspace(Backend& backend, const Plan& plan, const Fixture& fixture,
              const StageListener& entered);

    /// In the Plan's order.
    [[nodiscard]] std::span<GuardedBuffer> buffers() { return buffers_; }

    /// The elements of the longest input.
    [[nodiscard]] std::int64_t input_size() const;

    /// What an `in` or `inout` buffer holds before a run.
    [[nodiscard]] const DeviceMemory& original(std::size_t index) const {
        return *originals_[index];
    }

    /// As much of it as `check` compares: all, or one field.
    [[nodiscard]] std::shared_ptr<const DeviceMemory> original(std::size_t index,
                                                               const Check& check) const;

    /// What `check` compares of its buffer.
    [[nodiscard]] std::shared_ptr<DeviceMemory> checked(const Check& check) const;

    /// Gives the Runnable all its buffers, with scratch at its Plan's sizes. Only the one that was
    /// bound last may be enqueued.
    void bind(Runnable& runnable);

    /// Enqueues the copies that restore the buffers of that role.
    void restore(Role role);

    void poison(Role role, Poison poison);

    /// Gives all guard zones that pattern.
    void set_guards(Poison pattern);

    /// Which guard zone a failed run has read, if its result depends on one. The run had `pattern`
    /// in all of them, and gave `evidence`. `rerun` runs again, and gives the evidence or nothing.
    [[nodiscard]] std::optional<std::string> stray_read(Poison pattern, const std::string& evidence,
                                                        const std::function<std::string()>& rerun);

    /// Where a kernel has written outside any buffer, if one has.
    [[nodiscard]] std::optional<std::string> stray_write();

    [[nodiscard]] HostCopy copy_to_host(const Problem& problem) const;

private:
    void set_up(const Plan& setup, const StageListener& entered);

    Backend* backend_;
    std::vector<Scalar> scalars_;
    std::vector<GuardedBuffer> buffers_;
    std::vector<std::unique_ptr<DeviceMemory>> originals_;
};

}  // namespace ktune
