#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace ktune::service {

/// Repeats a step that has failed, ever less often, until it succeeds, and a last time when it is
/// destroyed. It has no thread until something fails.
class Retry {
public:
    /// `step` returns whether it succeeded, and does not throw.
    explicit Retry(std::function<bool()> step) : step_(std::move(step)) {}
    ~Retry();

    /// Returns at once.
    void request();

private:
    void run(const std::stop_token& stop);

    std::function<bool()> step_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    bool pending_ = false;
    std::jthread thread_;
};

}  // namespace ktune::service
