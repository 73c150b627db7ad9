#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/tuning/machine.hpp"
#include "service/tuning/tuner.hpp"
#include "service/worker/client/worker_process.hpp"
#include "tuner/base/clock.hpp"

namespace ktune::tuning {

/// A Trial as the worker reports it.
struct ReportedTrial {
    Trial trial;
    std::string output_digest;  ///< See worker::Outcome.
    std::string rounding_keys;
    double rounding_width = 0;
};

/// The worker that measures, with its time limits. One that a Config has killed or damaged is
/// replaced, and prepared again, when it is next needed. A failure that may be the machine's is
/// tried again, and if it is the machine's, MachineFault is thrown in place of a Trial.
class TrialWorker {
public:
    /// `process` outlives the TrialWorker, so that the next tuning finds it up. It may be empty.
    TrialWorker(std::unique_ptr<WorkerProcess>& process, const WorkerSetup& setup,
                const Device& device, const TuningRequest& request, std::stop_token stop);
    TrialWorker(const TrialWorker&) = delete;
    TrialWorker& operator=(const TrialWorker&) = delete;
    ~TrialWorker();

    /// Makes the inputs and expected values of `problem`, to which later calls apply. Throws when
    /// the reference fails. `judging` is called before the default Config runs to give expected
    /// values, and may throw to prevent that.
    void prepare(const Problem& problem, const Config& default_config,
                 const std::function<void()>& judging = {});

    [[nodiscard]] const std::string& checked_against() const { return checked_against_; }
    [[nodiscard]] bool fixed_data() const { return fixed_data_; }
    /// See worker::Prepared.
    [[nodiscard]] const std::string& blind_spot() const { return blind_spot_; }
    [[nodiscard]] bool host_clock() const { return host_clock_; }

    /// Builds, checks and times. `best_us` is the best time so far, or 0.
    [[nodiscard]] ReportedTrial trial(const Config& config, double best_us);
    /// Builds and checks.
    [[nodiscard]] Trial check(const Config& config);
    /// One short sample of the time of a Config that has been checked.
    [[nodiscard]] Trial time(const Config& config);

    /// Of a Config that has been checked. Empty for one launch, or where the worker fails, which
    /// must not cost a Job its winner.
    [[nodiscard]] std::vector<LaunchShare> launch_shares(const Config& config);

    /// Tells how long a Config took to compile, here or in a builder.
    void note_compile(const Config& config, double time_s);

    /// Frees the device's memory.
    void release();

    TimeSpent spent;

private:
    struct Failure {
        Status status = Status::ok;
        std::string evidence;
        bool killed = false;
        bool by_checker = false;  ///< It was not the Config that was running, but ktune's own code.
    };

    /// What has gone wrong with one request so far.
    struct Attempts {
        int kills = 0;
        std::optional<Status> doubted;  ///< The failure that is being tried again.
        bool left_cache = false;        ///< It was met with the usual cache.
    };

    /// Starts the worker, unless it is up.
    void open();
    void ready(const std::function<void()>& judging = {});
    [[nodiscard]] ReportedTrial measure(const char* method, const Config& config, double best_us);
    /// Whether the request is to be made again. `subject` names it in messages.
    [[nodiscard]] bool retries(const Failure& failure, Attempts& attempts,
                               const std::string& subject);
    /// Goes back to the usual cache after a request's last attempt, which ended as `status`.
    void conclude(Attempts& attempts, Status status);
    [[nodiscard]] std::string lost_in_prepare(const WorkerLost& lost, bool set_up) const;
    /// `config` is the one that the request may compile.
    Json call(const Json& request, double run_limit_s, const Config& config = {});

    std::unique_ptr<WorkerProcess>& process_;
    const WorkerSetup& setup_;
    const Device& device_;
    const TuningRequest& request_;
    std::stop_token stop_;
    Problem problem_;
    Config default_config_;
    std::string checked_against_;
    std::string blind_spot_;
    bool fixed_data_ = false;
    bool host_clock_ = false;
    bool prepared_ = false;

    std::string stage_;  ///< The last of the last request.
    int builds_ = 0;     ///< How often that began to build.

    std::map<Config, double> compile_s_;
    std::vector<double> recent_compiles_s_;

    std::optional<SpareCache> spare_;
    bool on_spare_ = false;
    int rescues_ = 0;  ///< Failures that the spare cache has cured.
};

}  // namespace ktune::tuning
