#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "service/jobs/context.hpp"

namespace ktune::service {

/// Has a worker list the devices: once at the start, and then whenever there is cause. It keeps no
/// timer, so an idle daemon never wakes.
class Scanner {
public:
    explicit Scanner(Context& context);

    [[nodiscard]] bool scanned() const { return finished_ > 0; }

    /// Starts a scan unless the last one began within `age_s`. Returns at once.
    void request(double age_s);

    /// Waits until the scans that were requested have ended.
    void wait();

    /// Waits for the first scan alone.
    void wait_for_first(const std::stop_token& stop = {});

private:
    void run(const std::stop_token& stop);
    void scan(const std::stop_token& stop, std::int64_t number);

    Context& context_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::chrono::steady_clock::time_point last_request_ = std::chrono::steady_clock::now();
    std::int64_t requested_ = 1;
    std::atomic<std::int64_t> finished_ = 0;
    std::jthread thread_;
};

}  // namespace ktune::service
