#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "service/answers/target.hpp"
#include "service/jobs/history.hpp"
#include "service/jobs/idle_watch.hpp"
#include "service/jobs/job.hpp"
#include "service/store/store.hpp"

namespace ktune::service {

/// Where a Job would run now. Throws if its kernel or its device is gone.
[[nodiscard]] Target target_of(const Store& store, const JobOrder& order);

/// What a range asks of its tuning at one Problem.
struct VisitTerms {
    std::vector<Config> first;  ///< Tried ahead of the strategy's own choices.
    std::optional<double> search_s;
};

/// One stretch of a Job on its device: gives the Tuner what is stored, and stores what it finds.
class JobRun final : private TuningListener {
public:
    /// `order` is the Job's own, or that for one Problem of its range. It must outlive the JobRun.
    JobRun(Context& context, const IdleWatch& idle_watch, Job& job, const JobOrder& order,
           Target target, std::stop_source stop);
    ~JobRun() override;

    /// The Job's result, or nothing if it was stopped or gave way to another program.
    [[nodiscard]] std::optional<Json> run(Tuner& tuner, std::int64_t started_us,
                                          const VisitTerms& terms = {});

    [[nodiscard]] bool gave_way() const { return gave_way_; }

private:
    [[nodiscard]] TuningRequest request(std::int64_t started_us);
    [[nodiscard]] Past usable_past(std::int64_t started_us, bool default_was_judge) const;
    [[nodiscard]] Basis basis(const Config& default_config) const;
    void store(TuningResult& tuned);
    [[nodiscard]] Json result(const TuningResult& tuned);
    void rest();
    void give_way();

    void progressed(const TuningProgress& progress) override;
    void judging() override;
    void launching(const Config& config) override;
    void finished(const Trial& trial) override;
    bool disturbed() override;

    Context& context_;
    const IdleWatch& idle_watch_;
    Job& job_;
    const JobOrder& order_;
    const Target target_;
    const ResultKey key_;
    const Config default_config_;
    std::stop_source stop_;
    std::chrono::steady_clock::time_point last_rest_ = std::chrono::steady_clock::now();
    int disturbances_ = 0;
    std::optional<std::string> default_crash_;  ///< The evidence, if its stored Trial has crashed.
    bool judge_is_running_ = false;
    bool default_is_judge_ = false;
    bool gave_way_ = false;
};

}  // namespace ktune::service
