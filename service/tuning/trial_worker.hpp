#pragma once

#include <memory>
#include <optional>
#include <string>

#include "service/tuning/tuner.hpp"
#include "service/worker/client/worker_process.hpp"
#include "tuner/base/clock.hpp"

namespace ktune::tuning {

/// A Trial as the worker reports it.
struct ReportedTrial {
    Trial trial;
    std::string output_digest;  ///< See worker::Outcome.
};

/// The worker that measures, with its time limits. One that a Config has killed or damaged is
/// replaced, and prepared again, when it is next needed.
class TrialWorker {
public:
    /// `process` outlives the TrialWorker, so that the next tuning finds it up. It may be empty.
    TrialWorker(std::unique_ptr<WorkerProcess>& process, const WorkerSetup& setup,
                const Device& device, const TuningRequest& request, std::stop_token stop);

    /// Makes the inputs and expected values of `problem`, to which later calls apply. Throws when
    /// the reference fails.
    void prepare(const Problem& problem, const Config& default_config);

    [[nodiscard]] const std::string& checked_against() const { return checked_against_; }
    [[nodiscard]] bool fixed_data() const { return fixed_data_; }

    /// Builds, checks and times. `best_us` is the best time so far, or 0.
    [[nodiscard]] ReportedTrial trial(const Config& config, double best_us);
    /// Builds and checks.
    [[nodiscard]] Trial check(const Config& config);
    /// One short sample of the time of a Config that has been checked.
    [[nodiscard]] Trial time(const Config& config);

    /// Frees the device's memory.
    void release();

    TimeSpent spent;

private:
    /// Starts the worker, unless it is up.
    void open();
    void ready();
    [[nodiscard]] ReportedTrial measure(const char* method, const Config& config, double best_us);
    Json call(const Json& request, double run_limit_s);

    std::unique_ptr<WorkerProcess>& process_;
    const WorkerSetup& setup_;
    const Device& device_;
    const TuningRequest& request_;
    std::stop_token stop_;
    Problem problem_;
    Config default_config_;
    std::string checked_against_;
    bool fixed_data_ = false;
    bool prepared_ = false;
    bool used_ = false;  ///< This worker has run a Config since it was prepared.
    double longest_compile_s_ = 0;
};

}  // namespace ktune::tuning
