#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "service/tuning/tuner.hpp"
#include "service/worker/client/worker_process.hpp"
#include "tuner/base/clock.hpp"

namespace ktune::tuning {

/// Workers that build programs into the cache ahead of their Trials. They are processes because a
/// driver's compiler runs one build at a time. They only save time: what they fail to build, the
/// measuring worker builds.
class Builders {
public:
    Builders(const WorkerSetup& setup, const Device& device);
    ~Builders();

    /// How many there may be. They start as the work asks for them.
    [[nodiscard]] std::size_t capacity() const { return capacity_; }

    /// Queues the programs that this tuning has not met. Returns whether there were any. Each build
    /// may take `limit_s`.
    bool add(const std::vector<Program>& programs, double limit_s);

    /// Waits for those of `programs` that are being built, and leaves the queued ones to the
    /// caller. Returns the seconds that the slowest of them took to build here.
    double claim(const std::vector<Program>& programs, const std::stop_token& stop);

    /// Waits until no builder works or starts.
    void wait_for_quiet(const std::stop_token& stop);

    /// Drops the queue, and forgets what has been met.
    void clear();

private:
    struct Order {
        std::string key;
        Program program;
        double limit_s = 0;
    };

    void serve(const std::stop_token& stop);

    const WorkerSetup& setup_;
    const Device& device_;
    std::size_t capacity_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<Order> queue_;
    std::map<std::string, double> met_;  ///< With the seconds that each took, once it is built.
    std::multiset<std::string> building_;
    std::size_t alive_ = 0;    ///< Threads whose worker is up or yet to start.
    std::size_t loading_ = 0;  ///< Workers that are loading their driver.
    bool starting_ = false;    ///< One is making its context.
    std::vector<std::jthread> threads_;
};

}  // namespace ktune::tuning
