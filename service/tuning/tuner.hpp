#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "tuner/search/strategy.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

struct WorkerSetup {
    std::filesystem::path program;  ///< ktune-worker
    std::filesystem::path cache;    ///< Built programs and the drivers' own caches.
    std::int64_t cache_bytes = 0;   ///< The cache is trimmed to this.
    int builders = 0;               ///< Processes that build ahead; 0 chooses from the cores.
    std::size_t twin = 0;  ///< Which of several identical devices, in the order of the list.
};

/// Asks a worker. With no OpenCL platform the list is empty. Throws Error if the worker fails.
[[nodiscard]] std::vector<Device> list_devices(const WorkerSetup& setup,
                                               const std::stop_token& stop);

/// How busy the device is, from 0 to 1, where its driver tells (NVML). Asks a worker.
[[nodiscard]] std::optional<double> device_load(const WorkerSetup& setup, const Device& device,
                                                const std::stop_token& stop);

struct TuningRequest {
    std::shared_ptr<const Spec> spec;
    Problem problem;
    Inputs inputs;
    SearchOptions search;  ///< The Tuner works out its `budget`.
    Shard shard;
    std::vector<Trial> stored;     ///< Count as results, and are not tried again.
    std::vector<Trial> known;      ///< Guide the search and are not tried, but cannot win.
    std::optional<Config> served;  ///< The winner so far, which joins the race.
    /// Those of these that have a correct Trial join the race, however slow that was.
    std::vector<Config> entrants;
    std::optional<std::int64_t> budget_trials;  ///< New Trials; with 0 there is only the race.
    std::optional<double> budget_s;
    std::optional<double> search_s;   ///< A budget that leaves out the preparing.
    std::optional<double> timeout_s;  ///< The longest that one run of a Config may take.
    double build_timeout_s = 180;     ///< The longest that one build may take.
    std::string python = "python3";   ///< What runs the Spec's host script.
    bool background = false;          ///< Low priority, and no builders.
    bool bounded = true;  ///< The winner will serve only sizes within those that it is checked at.
    bool checks_other_sizes = true;
    bool more_follow = false;  ///< Another tuning is about to need the builders.
};

struct TuningProgress {
    std::string phase;  ///< "preparing", "searching", "racing" or "checking sizes"
    std::string strategy;
    double space_size = 0;
    std::optional<std::int64_t> planned;  ///< New Trials that the search will make, where known.
    std::string checked_against;          ///< As in a Race. It is known from "searching" on.
};

/// Hears of a tuning as it goes, on the Tuner's thread. What it throws ends the tuning.
class TuningListener {
public:
    virtual ~TuningListener() = default;

    virtual void progressed(const TuningProgress& progress) = 0;

    /// Comes before the default Config runs to give the expected values. What it throws ends the
    /// tuning.
    virtual void judging() {}

    /// Comes before a Config's Trial, and may block for as long as the tuning should wait.
    virtual void launching(const Config& config) = 0;

    /// A Trial has ended, or a later run has overturned an earlier Trial of its Config.
    virtual void finished(const Trial& trial) = 0;

    /// Something else is using the device. Blocks until it is worth trying again, or returns false
    /// to go on in spite of it.
    virtual bool disturbed() = 0;
};

/// Wall time, in seconds.
struct TimeSpent {
    double preparing_s = 0;
    double building_s = 0;
    double running_s = 0;
    double checking_s = 0;
    double searching_s = 0;
};

/// The winner's wrong result or crash at another size.
struct FailureElsewhere {
    Problem problem;
    Config default_config;
    Trial trial;
};

struct TuningResult {
    Race race;
    std::optional<FailureElsewhere> failure;
    std::string stopped;             ///< "exhausted", "budget" or "converged"
    std::vector<std::string> notes;  ///< Sentences that the user should read.
    TimeSpent spent;
};

/// Tunes on one device, and keeps its workers up between tunings. One thread makes it, uses it and
/// destroys it, because the workers die with the thread that started them.
class Tuner {
public:
    Tuner(WorkerSetup setup, Device device);
    ~Tuner();

    /// Nothing if stopped, which takes effect at once. Throws InputError for an empty Space or a
    /// Problem that is too large, and Error when the reference fails or no Config is correct.
    std::optional<TuningResult> tune(const TuningRequest& request, TuningListener& listener,
                                     const std::stop_token& stop);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace ktune
