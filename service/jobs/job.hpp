#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "db/problems.hpp"
#include "service/jobs/reply.hpp"
#include "service/tuning/tuner.hpp"

namespace ktune::service {

/// The time that a range gets if it is given no budget.
inline constexpr double default_range_budget_s = 300;

/// What a Job was asked to do.
struct JobOrder {
    std::string kernel;
    std::string spec;
    DeviceIdentity device;
    std::size_t twin = 0;
    std::string card;  ///< The device's PCI address, if it has one.
    Problem problem;   ///< With a range, it is as the user gave it: `n=1..4096`.
    std::optional<SizeRange> range;
    InputHashes inputs;
    std::string strategy = "auto";
    std::uint64_t seed = 0;
    std::optional<std::int64_t> budget_trials;
    std::optional<double> budget_s;
    std::optional<double> timeout_s;
    std::optional<double> build_timeout_s;
    Shard shard;
    std::vector<Config> entrants;
    /// The client's own results. They go with the client, so a restart does not keep them.
    std::vector<Trial> known;
    bool fresh = false;  ///< Trials from before the Job do not count.
    bool background = false;
};

/// A whole number, unless it is too large for one.
[[nodiscard]] Json space_size_json(double size);

/// How many Trials have each status. Every status is there.
[[nodiscard]] Json count_by_status(const std::vector<Trial>& trials);

/// A tuning that the daemon runs: its order, how far it is, and who waits for it. It may be
/// interrupted and run again any number of times. Any thread may use it.
class Job {
public:
    enum class State { queued, running, done, failed, cancelled };

    Job(std::int64_t number, JobOrder order);

    /// From what `record` gave. One that was running is queued.
    explicit Job(const Json& record);

    const std::int64_t number;
    const JobOrder order;

    [[nodiscard]] State state() const;
    [[nodiscard]] bool ended() const { return state() > State::running; }

    /// `job 3 (reduce n=8192)`
    [[nodiscard]] std::string title() const;

    /// The protocol's Job.
    [[nodiscard]] Json status() const;

    /// What is stored.
    [[nodiscard]] Json record() const;

    /// The result or the error goes to `reply` when the Job ends.
    void watch(const Reply& reply, bool with_progress);

    /// The Job itself goes to `reply` when it ends.
    void report_end(const Reply& reply);

    /// Starts a run. Returns the date of the Job's first start.
    std::int64_t start(std::int64_t now_us);
    [[nodiscard]] double elapsed_s() const;

    /// Says which Problem of its range the Job is at, and how many have been tuned.
    void turn_to(Problem problem, std::size_t tuned);

    /// Its own Trials so far.
    [[nodiscard]] std::int64_t trials_made() const;

    /// Says what this run carries on from: all that counts, and how many of those are the Job's
    /// own.
    void carry_on(const std::vector<Trial>& stored, std::int64_t own, Config default_config);
    void set_progress(const TuningProgress& progress);
    void add_trial(const Trial& trial);

    /// Goes back to the queue, with `phase` as the reason.
    void wait(const std::string& phase);

    /// `outcome` is the result if the state is `done`, and else the error. Watchers hear of it at
    /// `tell_watchers`, so that the Job can be stored in between.
    void end(State state, const Json& outcome);
    void tell_watchers();

private:
    enum class Interest { outcome, progress, end };
    struct Watcher {
        Reply reply;
        Interest interest;
    };

    void add_watcher(const Watcher& watcher);
    void tell_end(const Watcher& watcher) const;
    void tell_progress();
    void stop_clock();
    [[nodiscard]] std::optional<double> left_s() const;

    mutable std::recursive_mutex mutex_;
    State state_ = State::queued;
    std::int64_t started_us_ = 0;
    double earlier_runs_s_ = 0;
    std::chrono::steady_clock::time_point run_start_;
    std::optional<std::chrono::steady_clock::time_point> first_trial_end_;
    TuningProgress progress_;
    Problem at_;
    std::size_t tuned_problems_ = 0;
    std::int64_t elsewhere_trials_ = 0;  ///< At a range's other Problems.
    std::int64_t earlier_trials_ = 0;
    std::int64_t run_trials_ = 0;
    std::map<Config, Trial> trials_;
    std::map<Status, std::int64_t> counts_;
    std::optional<Trial> best_;
    Config default_config_;
    std::string final_status_;
    std::string outcome_;
    std::vector<Watcher> watchers_;
};

}  // namespace ktune::service
