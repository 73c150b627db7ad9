#include "service/tuning/other_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "service/tuning/awkward_sizes.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/text.hpp"

namespace ktune::tuning {
namespace {

/// A larger size is left out if its check would take longer than this.
constexpr double longest_size_check_s = 4;

/// Up to this size the time of a check is mostly overhead, which does not grow.
constexpr std::int64_t always_checked_bytes = 16 << 20;

/// The user has not asked for the size that the message names.
InputError script_failure(const Error& error) {
    return InputError(
        fmt::format("{}\nThe winner is checked at other sizes too. Make the script work at this "
                    "one, or rule it out in `constraints`.",
                    error.what()),
        error.kind());
}

class SizeChecker {
public:
    SizeChecker(Tuning& tuning, const Trial& winner)
        : tuning_(tuning),
          own_(tuning.request.problem),
          winner_(winner),
          sizes_(*tuning.request.spec, own_, tuning.device, winner.config) {
        for (const auto& name : size_names(tuning.request.spec.get(), own_))
            result_.range.least[name] = own_.at(name);
        result_.range.most = result_.range.least;
    }

    SizeChecks run();

private:
    /// Nothing if the winner passes, and else what happened. A wrong result or a crash is final.
    std::optional<std::string> check(const OtherProblem& other);
    /// Widens the range to `other`, but for the sizes `kept`.
    void cover(const OtherProblem& other, const Values& kept = {});
    [[nodiscard]] bool is_affordable(const OtherProblem& other) const;
    void check_amounts();
    void check_far(const std::vector<std::string>& names, const Values& fixed);
    void check_structure();

    Tuning& tuning_;
    const Problem& own_;
    const Trial& winner_;
    const AwkwardSizes sizes_;
    SizeChecks result_;
    std::set<Problem> passed_;
    Values tiny_;
    double last_check_s_ = 0;
};

std::optional<std::string> SizeChecker::check(const OtherProblem& other) {
    if (passed_.contains(other.problem)) return std::nullopt;
    auto& worker = tuning_.worker;
    const auto start = Clock::now();
    const double built_s = worker.spent.building_s;
    try {
        worker.prepare(other.problem, other.default_config);
    } catch (const Error& error) {
        if (error.kind() == "host_failed") throw script_failure(error);
        return fmt::format("at {}, {}", to_text(other.changed), first_line(error.what()));
    }
    const auto trial = worker.check(winner_.config);
    last_check_s_ = seconds_since(start) - (worker.spent.building_s - built_s);
    if (trial.status == Status::ok) {
        passed_.insert(other.problem);
        return std::nullopt;
    }
    auto fault = fmt::format("at {} it is {}: {}", to_text(other.changed), to_text(trial.status),
                             first_line(trial.evidence));
    if (is_harmful(trial.status)) {
        result_.exact_only = fault;
        result_.failure = {other.problem, other.default_config, trial};
    }
    return fault;
}

void SizeChecker::cover(const OtherProblem& other, const Values& kept) {
    for (auto& [name, least] : result_.range.least) {
        if (kept.contains(name)) continue;
        auto& most = result_.range.most.at(name);
        least = std::min(least.integer(), other.problem.at(name).integer());
        most = std::max(most.integer(), other.problem.at(name).integer());
    }
}

bool SizeChecker::is_affordable(const OtherProblem& other) const {
    double growth = 1;
    for (const auto& [name, size] : other.changed)
        growth *= size.number() / std::max(own_.at(name).number(), 1.0);
    const double cost_s =
        other.size_bytes <= always_checked_bytes ? winner_.time_us / 1e6 : last_check_s_;
    return cost_s * growth <= longest_size_check_s &&
           has_room_to_spare(other.size_bytes, tuning_.device);
}

void SizeChecker::check_amounts() {
    const auto& amounts = sizes_.amounts();
    const auto tiny = sizes_.find(amounts, Scale::tiny);
    const auto above = sizes_.find(amounts, Scale::just_above);
    // With no bound the winner would be served on a side where nothing was checked.
    const bool bounded = tuning_.request.bounded;
    const bool lacks_smaller = !tiny && own_.at(amounts.back()).integer() > 1;
    if (bounded ? !tiny && !above : lacks_smaller || !above) {
        result_.exact_only =
            fmt::format("the constraints and the device allow no {} size to check it at",
                        bounded         ? "other"
                        : lacks_smaller ? "smaller"
                                        : "larger");
        return;
    }
    if (tiny) {
        tiny_ = tiny->changed;
        if ((result_.exact_only = check(*tiny))) return;
    }
    if (const auto quarter = bounded ? sizes_.find(amounts, Scale::quarter) : std::nullopt) {
        if ((result_.exact_only = check(*quarter))) return;
        cover(*quarter);
    }
    if (!above || (result_.exact_only = check(*above))) return;
    cover(*above);
    if (bounded) check_far(amounts, {});
}

/// A size that cannot be prepared or launched ends the range, and says nothing of those within it.
void SizeChecker::check_far(const std::vector<std::string>& names, const Values& fixed) {
    for (const auto scale : {Scale::four_times, Scale::twice}) {
        const auto other = sizes_.find(names, scale, fixed);
        if (!other || !is_affordable(*other)) continue;
        if (!check(*other)) return cover(*other, fixed);
        if (result_.exact_only) return;
    }
}

/// The tiny amounts keep this cheap. A kernel may be made for one structure, and fail to run at
/// others.
void SizeChecker::check_structure() {
    const auto& names = sizes_.structure();
    for (const auto scale : {Scale::just_above, Scale::quarter}) {
        const auto other = sizes_.find(names, scale, tiny_);
        if (!other) continue;
        const bool passed = !check(*other);
        if (passed) cover(*other, tiny_);
        if (result_.exact_only || !tuning_.request.bounded) return;
        if (passed && scale == Scale::just_above) check_far(names, tiny_);
        if (result_.exact_only) return;
    }
}

SizeChecks SizeChecker::run() {
    if (sizes_.amounts().empty() || !tuning_.request.checks_other_sizes) return result_;
    tuning_.enter("checking sizes");
    check_amounts();
    if (!result_.exact_only) check_structure();
    return result_;
}

}  // namespace

SizeChecks check_other_sizes(Tuning& tuning, const Trial& winner) {
    if (tuning.worker.fixed_data()) return {.exact_only = "its data comes from files"};
    return SizeChecker(tuning, winner).run();
}

}  // namespace ktune::tuning
