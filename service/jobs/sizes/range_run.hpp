#pragma once

#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "service/jobs/idle_watch.hpp"
#include "service/jobs/job.hpp"
#include "service/jobs/sizes/size_learner.hpp"
#include "tuner/sizes/range_picker.hpp"

namespace ktune::service {

/// One stretch of a Job that has a range. It tunes one Problem after another, each from the leaders
/// of the others, and goes back to earlier Problems with leaders that were found since.
class RangeRun {
public:
    /// `target` is any Problem of the range.
    RangeRun(Context& context, const IdleWatch& idle_watch, Job& job, Target target,
             std::stop_source stop);

    /// The Job's result, or nothing if it was stopped.
    [[nodiscard]] std::optional<Json> run(Tuner& tuner);

private:
    struct Visit {
        Problem problem;
        std::vector<Config> first;
        bool is_return = false;
    };

    [[nodiscard]] double share_spent() const;
    [[nodiscard]] std::optional<Visit> new_visit();
    [[nodiscard]] std::optional<Visit> costing_visit();
    [[nodiscard]] std::optional<Visit> return_visit();
    [[nodiscard]] double visit_ratio() const;
    [[nodiscard]] double visit_share() const;
    [[nodiscard]] std::optional<double> search_s() const;
    [[nodiscard]] JobOrder order_of(const Visit& visit) const;
    void add_prospects(Visit& visit);
    void make(const Visit& visit, Tuner& tuner);
    void learn();
    [[nodiscard]] Json result(const std::string& stopped) const;

    Context& context_;
    const IdleWatch& idle_watch_;
    Job& job_;
    const Target target_;
    std::stop_source stop_;
    RangePicker picker_;
    std::optional<SizeLearning> learning_;
    std::vector<Config> prospects_;
    std::set<Config> prospected_;
    double learn_from_s_ = 0;
    std::map<Problem, std::set<Config>> offered_;
    std::map<Problem, double> tuned_;  ///< With the seconds of its preparing, or 0 if not known.
    std::map<std::string, double> spent_s_;
    std::optional<Problem> largest_earlier_;  ///< Of those that were tuned before this stretch.
    std::size_t visits_ = 0;
    std::vector<std::string> failures_;
    std::map<std::string, Problem> notes_;  ///< Each with the first Problem that had it.
};

}  // namespace ktune::service
