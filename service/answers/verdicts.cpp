#include "service/answers/verdicts.hpp"

#include <algorithm>
#include <utility>

namespace ktune::service {
namespace {

/// A Config that is wrong on the user's own data is wrong, so the label of that data is left out.
std::string choices_of(const KnownKernel& kernel, Problem problem) {
    if (kernel.has_spec()) problem.erase("data");
    return LogSizes(kernel, problem).choices;
}

}  // namespace

Verdicts::Verdicts(const KnownKernel& kernel, const DeviceIdentity& identity, const Device* limits,
                   const Problem& problem, const std::string& problem_text,
                   const std::vector<const DeviceResults*>& alike)
    : kernel_(kernel),
      identity_(identity),
      limits_(limits),
      problem_(problem),
      problem_text_(problem_text),
      alike_(alike) {}

const std::string& Verdicts::default_at(const DeviceResults& results,
                                        const ProblemEntry& entry) const {
    auto& known = entry.second.derived().default_config;
    if (std::exchange(results.remembered(entry).has_default, true)) return known;
    known.clear();
    try {
        const auto config = kernel_.quick_default(stored_values(entry.first), limits_);
        if (config) known = stored_text(*config);
    } catch (const InputError&) {
        // This version allows nothing there.
    }
    return known;
}

bool Verdicts::has_same_choices(const ProblemEntry& entry) const {
    auto& theirs = entry.second.derived().choices;
    if (!theirs) theirs = choices_of(kernel_, stored_values(entry.first));
    if (!choices_) choices_ = choices_of(kernel_, problem_);
    return theirs == choices_;
}

bool Verdicts::judge_stands(const DeviceResults& results, const ProblemEntry& entry,
                            const std::string& judge) const {
    if (judge.empty() || !kernel_.has_spec()) return true;
    const auto& present = default_at(results, entry);
    // A look-up cannot wait for a long search, and a judge that is still allowed is the likely end
    // of it.
    if (present.empty()) {
        return kernel_.allows(stored_values(entry.first), limits_, stored_values(judge));
    }
    const auto* agreed = results.passed(entry, present);
    return present == judge || (agreed != nullptr && *agreed == judge);
}

bool Verdicts::unnamed_judge_stands(const DeviceResults& results, const ProblemEntry& entry) const {
    if (!kernel_.has_spec()) return true;
    const auto* failure = failure_at(results, entry, default_at(results, entry));
    return failure == nullptr || failure->status != Status::wrong;
}

bool Verdicts::race_stands(const DeviceResults& results, const ProblemEntry& entry) const {
    const auto& winner = entry.second.winner;
    if (!winner) return false;
    const bool is_unnamed = winner->checks == 0 && winner->checked_against == "default";
    return is_unnamed ? unnamed_judge_stands(results, entry)
                      : judge_stands(results, entry, winner->judge);
}

const Failure* Verdicts::failure_at(const DeviceResults& results, const ProblemEntry& entry,
                                    const std::string& config) const {
    const auto& failures = results.failures(config);
    const auto found = std::ranges::find(failures, &entry, &Failure::at);
    return found != failures.end() && judge_stands(results, entry, *found->judge) ? &*found
                                                                                  : nullptr;
}

const Failure* Verdicts::ban(const std::string& config, int least_checks) const {
    for (const auto* results : alike_) {
        for (const auto& failure : results->failures(config)) {
            // A time-out says that the Config is slow there, and a refusal speaks for its driver
            // alone.
            const bool travels = is_harmful(failure.status) ||
                                 (failure.status != Status::timeout && results->is_own(identity_));
            // A client makes its own checks, which have no version.
            const bool heeded = failure.checks >= least_checks || !kernel_.has_spec();
            if (travels && heeded && !failure.inferred && has_same_choices(*failure.at) &&
                judge_stands(*results, *failure.at, *failure.judge)) {
                return &failure;
            }
        }
    }
    return nullptr;
}

const Failure* Verdicts::objection(const std::string& config, int least_checks) const {
    const Failure* under_other_driver = nullptr;
    for (const auto* results : alike_) {
        const auto* entry = results->find(problem_text_);
        if (entry == nullptr) continue;
        const auto* failure = failure_at(*results, *entry, config);
        if (results->is_own(identity_)) {
            if (failure != nullptr) return failure;
            const auto* judge = results->passed(*entry, config);
            if (judge != nullptr && judge_stands(*results, *entry, *judge)) return nullptr;
        } else if (failure != nullptr && is_harmful(failure->status)) {
            under_other_driver = failure;
        }
    }
    return under_other_driver != nullptr ? under_other_driver : ban(config, least_checks);
}

}  // namespace ktune::service
