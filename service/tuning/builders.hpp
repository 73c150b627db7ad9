#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "service/tuning/tuner.hpp"
#include "service/worker/client/worker_process.hpp"
#include "tuner/base/clock.hpp"
#include "tuner/search/lookahead.hpp"

namespace ktune::tuning {

/// Workers that build programs into the cache ahead of their Trials. They are processes because a
/// driver's compiler runs one build at a time. They only save time: what they fail to build, the
/// measuring worker builds.
class Builders {
public:
    Builders(const WorkerSetup& setup, const Device& device);
    ~Builders();

    /// How many there may be. They start as the work asks for them.
    [[nodiscard]] std::size_t capacity() const { return seats_.size(); }

    /// Queues those of the Config's programs that this tuning has not met, and returns whether
    /// there were any. Each build may take `limit_s`.
    bool add(const Config& config, const std::vector<Program>& programs, double limit_s);

    /// The programs that are queued or being built.
    [[nodiscard]] std::size_t unbuilt();

    /// The Configs whose builds have ended, in that order. If there is none, it waits for up to
    /// `wait_s`; or, if no builder is up, gives the oldest for the caller to build.
    [[nodiscard]] std::vector<Built> collect(double wait_s, const std::stop_token& stop);

    /// Waits until no builder works or starts.
    void wait_for_quiet(const std::stop_token& stop);

    /// Drops the queue, ends the builds that are not about to end, and forgets what has been met.
    /// It is more patient if `more_follow`, since a builder whose build is ended must start again.
    void abandon(bool more_follow, const std::stop_token& stop);

private:
    struct Order {
        std::string key;
        Program program;
        double limit_s = 0;
    };

    struct Waiting {
        Config config;
        std::vector<std::string> keys;
    };

    /// The place of one builder. One that cannot start keeps it, so that it is not started again.
    struct Seat {
        bool taken = false;
        std::jthread thread;
    };

    void start_builders();
    void release_built();
    void serve(Seat& seat, const std::stop_token& stop);

    const WorkerSetup& setup_;
    const Device& device_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<Order> queue_;
    /// With the seconds that each took, once it is built.
    std::map<std::string, std::optional<double>> met_;
    std::list<Waiting> waiting_;
    std::vector<Built> built_;
    std::stop_source abandoned_;  ///< Ends the builds that are running.
    std::multiset<std::string> building_;
    std::size_t alive_ = 0;    ///< Threads whose worker is up or yet to start.
    std::size_t loading_ = 0;  ///< Workers that are loading their driver.
    bool starting_ = false;    ///< One is making its context.
    std::vector<Seat> seats_;
};

}  // namespace ktune::tuning
