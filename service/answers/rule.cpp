#include "service/answers/rule.hpp"
#include "tuner/sizes/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace ktune::service {
namespace {

/// A `nearest` from half or twice the size, or further, is a miss.
constexpr double far_distance = 1;

/// Bounds a look-up at a Problem for which most winners are ruled out.
constexpr int most_refused_neighbours = 64;

/// Further down a model's ranking, the closest winner is as good a guess.
constexpr std::size_t most_refused_candidates = 12;

constexpr std::size_t most_parsed_configs = 4096;

bool is_far(const LogSizes& asked, const DeviceResults::Placed& placed) {
    return asked.distance(placed.place) >= far_distance && placed.place.bucket() != asked.bucket();
}

/// Visits the entries that are closer to `asked` than any taken so far, and returns the last that
/// was taken. `take` gives nothing for an entry that it has not looked into.
const DeviceResults::Placed* closest_taken(
    const DeviceResults::Levels& levels, const LogSizes& asked,
    const std::function<std::optional<bool>(const ProblemEntry&)>& take) {
    // Outward from the asked level, until the level alone is further off than the best so far.
    constexpr double nowhere = std::numeric_limits<double>::infinity();
    const double level = asked.level();
    auto above = levels.lower_bound(level);
    auto below = std::make_reverse_iterator(above);
    const DeviceResults::Placed* best = nullptr;
    double least = nowhere;
    for (int refused = 0; refused < most_refused_neighbours;) {
        const double up = above == levels.end() ? nowhere : above->first - level;
        const double down = below == levels.rend() ? nowhere : level - below->first;
        if (std::min(up, down) >= least) break;
        const auto& candidate = up <= down ? (above++)->second : (below++)->second;
        const double distance = asked.distance(candidate.place);
        const auto taken = distance < least ? take(*candidate.entry) : std::nullopt;
        refused += taken == false;
        if (taken != true) continue;
        best = &candidate;
        least = distance;
    }
    return best;
}

}  // namespace

const Config& ParsedConfigs::get(const std::string& config) {
    if (const auto found = parsed_.find(config); found != parsed_.end()) return found->second;
    if (parsed_.size() >= most_parsed_configs) parsed_.clear();
    return parsed_.emplace(config, stored_values(config)).first->second;
}

AnswerRule::AnswerRule(const KnownKernel& kernel, const DeviceIdentity& identity,
                       const Device* limits, const Problem& problem,
                       std::vector<const DeviceResults*> alike, ParsedConfigs& parsed)
    : answer{.kernel = kernel.name(), .problem = stored_text(problem)},
      kernel_(kernel),
      identity_(identity),
      limits_(limits),
      problem_(problem),
      alike_(std::move(alike)),
      parsed_(parsed),
      verdicts_(kernel, identity, limits, problem, answer.problem, alike_) {
    if (kernel.has_spec()) answer.warning = kernel.spec()->warning;
}

bool AnswerRule::is_allowed(const std::string& config) const {
    // A Study's values may depend on its Problem, so the version that was opened for it decides.
    const auto* version = &kernel_;
    for (const auto* results : alike_) {
        const auto* entry = kernel_.has_spec() ? nullptr : results->find(answer.problem);
        if (entry == nullptr || !entry->second.study) continue;
        version = entry->second.study.get();
        break;
    }
    const auto& values = parsed_.get(config);
    return version->allows(problem_, limits_, values) && version->is_candidate(values);
}

bool AnswerRule::serves_other_sizes(const Winner& winner) const {
    const bool same_constraints = winner.constraints.empty() || !kernel_.has_spec() ||
                                  kernel_.is_builtin() ||
                                  winner.constraints == kernel_.spec()->constraints_hash;
    return !winner.exact_only && same_constraints;
}

bool AnswerRule::is_bounded(const Winner& winner) const {
    return !winner.range.empty() && !kernel_.has_no_size_bound();
}

bool AnswerRule::is_in_range(const ProblemResults& stored) const {
    const auto& range = stored.range();
    return std::ranges::all_of(range.least, [&](const auto& least) {
        const auto size = problem_.find(least.first);
        return size != problem_.end() && size->second.is_integer() &&
               size->second.integer() >= least.second.integer() &&
               size->second.integer() <= range.most.at(least.first).integer();
    });
}

std::optional<AnswerRule::Choice> AnswerRule::first_entry(const ProblemResults& stored,
                                                          const Test& test) {
    if (test(stored.winner->config)) return Choice{&stored.winner->config, stored.winner->time_us};
    for (const auto& next : stored.runners_up()) {
        if (test(next.config)) return Choice{&next.config, next.time_us};
    }
    return std::nullopt;
}

void AnswerRule::serve(Source source, const ProblemEntry& entry, const Choice& choice) {
    const auto& race = *entry.second.winner;
    served_ = &entry;
    answer.source = source;
    answer.config = *choice.config;
    answer.measured = {choice.time_us, race.default_time_us, race.checked_against, race.date_us};
    answer.tuned_for = entry.first;
}

void AnswerRule::warn_of(const char* what, const Failure& failure) {
    answer.warn(fmt::format("The {} Config is known to fail: its Trial at {} ended as `{}`.", what,
                            to_text(stored_values(failure.at->first)), to_text(failure.status)));
}

bool AnswerRule::find_pin() {
    for (const auto* results : alike_) {
        const auto* entry = results->find(answer.problem);
        if (entry == nullptr || !entry->second.pin) continue;
        const auto& pin = *entry->second.pin;
        auto& allowed = results->remembered(*entry).pin_allowed;
        if (!allowed)
            allowed = kernel_.allows(problem_, limits_, parsed_.get(pin)) || is_allowed(pin);
        if (!*allowed) {
            answer.warn(fmt::format(
                "The pin {} is not served, because the constraints or the device rule it out.",
                to_text(parsed_.get(pin))));
            continue;
        }
        answer.source = Source::pinned;
        answer.config = pin;
        answer.miss = false;
        if (results->device != identity_) answer.other_driver = results->device.driver;
        if (const auto* failure = verdicts_.objection(pin)) warn_of("pinned", *failure);
        return true;
    }
    return false;
}

bool AnswerRule::find_measured() {
    for (const auto* results : alike_) {
        const auto* entry = results->find(answer.problem);
        if (entry == nullptr || !verdicts_.race_stands(*results, *entry)) continue;
        const auto& race = *entry->second.winner;
        if (answer.measured && answer.measured->date_us > race.date_us) continue;
        const bool own = results->is_own(identity_);
        auto& winner_allowed = results->remembered(*entry).winner_allowed;
        if (!winner_allowed) winner_allowed = is_allowed(race.config);
        const auto choice = first_entry(entry->second, [&](const std::string& config) {
            // Under this driver the race itself shows that its entries pass here.
            return (&config == &race.config ? *winner_allowed : is_allowed(config)) &&
                   verdicts_.failure_at(*results, *entry, config) == nullptr &&
                   (own || verdicts_.objection(config) == nullptr);
        });
        if (!choice) continue;
        serve(own ? Source::tuned : Source::stale, *entry, *choice);
        answer.miss = !own;
        answer.other_driver = own ? std::nullopt : std::optional(results->device.driver);
        if (own) break;
    }
    if (served_ == nullptr) return false;
    if (kernel_.is_stand_in(problem_)) {
        if (answer.source == Source::tuned) answer.source = Source::nearest;
        answer.warn(
            "It was measured on generated data of these sizes, not on yours. Tune on your own "
            "with `--in` and a `data` label.");
    }
    return true;
}

void AnswerRule::add_reach() {
    const auto& race = *served_->second.winner;
    answer.reach.exact_only = answer.config != race.config || !serves_other_sizes(race) ||
                              verdicts_.ban(race.config, race.checks) != nullptr;
    if (!answer.reach.exact_only && is_bounded(race)) answer.reach.range = served_->second.range();
}

bool AnswerRule::find_closest(bool with_exact_only, const Choose& choose) {
    const LogSizes asked(kernel_, problem_);
    for (const auto* results : alike_) {
        const auto* levels = results->levels(asked.choices);
        if (levels == nullptr) continue;
        Choice choice;
        const auto* best =
            closest_taken(*levels, asked, [&](const ProblemEntry& entry) -> std::optional<bool> {
                const auto& race = entry.second.winner;
                if (!race || !(with_exact_only || serves_other_sizes(*race))) return std::nullopt;
                const auto chosen = choose(*results, entry);
                if (!chosen || !verdicts_.race_stands(*results, entry)) return false;
                choice = *chosen;
                return true;
            });
        if (best == nullptr) continue;
        serve(Source::nearest, *best->entry, choice);
        answer.miss = !results->is_own(identity_) || is_far(asked, *best);
        return true;
    }
    return false;
}

bool AnswerRule::find_closest_checked() {
    return find_closest(
        false,
        [&](const DeviceResults& results, const ProblemEntry& entry) -> std::optional<Choice> {
            const auto& race = *entry.second.winner;
            const bool bounded = is_bounded(race);
            if ((bounded && !is_in_range(entry.second)) || !is_allowed(race.config))
                return std::nullopt;
            // Only the winner was checked at other sizes, so only with no bound may another replace
            // it.
            const bool replaceable =
                kernel_.has_no_size_bound() || race.checked_against == "client";
            return first_entry(entry.second, [&](const std::string& config) {
                return (&config == &race.config || (replaceable && is_allowed(config))) &&
                       verdicts_.failure_at(results, entry, config) == nullptr &&
                       verdicts_.objection(config, race.checks) == nullptr;
            });
        });
}

/// The place of the closest Problem at which the candidate has passed, if its passes allow it for
/// this one. The model only names them; each must still stand in the results.
std::optional<std::size_t> AnswerRule::closest_pass(const DeviceResults& results,
                                                    const LearnedSizes& learned,
                                                    std::size_t candidate) const {
    const auto& config = learned.configs[candidate];
    std::optional<std::size_t> closest;
    Coverage coverage;
    for (const auto place : learned.ranking.passes(candidate, problem_)) {
        const auto* entry = results.find(learned.problems[place]);
        if (entry == nullptr || !verdicts_.race_stands(results, *entry)) continue;
        const auto& race = *entry->second.winner;
        if (!serves_other_sizes(race) || verdicts_.failure_at(results, *entry, config) != nullptr)
            continue;
        if (!closest && verdicts_.objection(config, race.checks) != nullptr) return std::nullopt;
        closest = closest.value_or(place);
        const bool won_nearby =
            config == race.config && (!is_bounded(race) || is_in_range(entry->second));
        if (kernel_.has_no_size_bound() || won_nearby) return closest;
        coverage.add(*kernel_.spec(), learned.ranking.model().problems[place]);
        if (coverage.covers(problem_)) return closest;
    }
    return std::nullopt;
}

bool AnswerRule::find_learned(const DeviceResults& results, const LearnedSizes& learned) {
    for (const auto& one : learned.ranking.rank(problem_, most_refused_candidates)) {
        const auto& config = learned.configs[one.candidate];
        const auto place = closest_pass(results, learned, one.candidate);
        if (!place || !is_allowed(config)) continue;
        const auto& times_us = learned.ranking.model().candidates[one.candidate].times_us;
        serve(Source::nearest, *results.find(learned.problems[*place]),
              {&config, times_us.at(*place)});
        return true;
    }
    return false;
}

bool AnswerRule::is_far_from_winners(const LogSizes& asked) const {
    return std::ranges::all_of(alike_, [&](const DeviceResults* results) {
        const auto* levels = results->is_own(identity_) ? results->levels(asked.choices) : nullptr;
        if (levels == nullptr) return true;
        const auto* best = closest_taken(*levels, asked, [](const ProblemEntry& entry) {
            return entry.second.winner ? std::optional(true) : std::nullopt;
        });
        return best == nullptr || is_far(asked, *best);
    });
}

bool AnswerRule::find_in_models(const std::string& choices) {
    for (const auto* results : alike_) {
        // A winner close by under this driver goes before what was learned under another.
        if (!results->is_own(identity_) && !answer.miss) break;
        const auto* learned = results->learned(choices, kernel_);
        if (learned != nullptr && find_learned(*results, *learned)) return true;
    }
    return false;
}

bool AnswerRule::find_nearest() {
    const auto has_model = [](const DeviceResults* results) {
        return !results->size_models().empty();
    };
    if (std::ranges::none_of(alike_, has_model)) return find_closest_checked();
    const LogSizes asked(kernel_, problem_);
    // That is a miss whichever winners are allowed, so they need not be tested first.
    if (is_far_from_winners(asked)) return find_in_models(asked.choices) || find_closest_checked();
    const bool found = find_closest_checked();
    return find_in_models(asked.choices) || found;
}

bool AnswerRule::find_unchecked() {
    const bool found =
        find_closest(true, [&](const DeviceResults& results, const ProblemEntry& entry) {
            return first_entry(entry.second, [&](const std::string& config) {
                return is_allowed(config) &&
                       verdicts_.failure_at(results, entry, config) == nullptr &&
                       verdicts_.objection(config, 0) == nullptr;
            });
        });
    answer.miss = true;
    return found;
}

void AnswerRule::find_default(const std::string& config) {
    const auto* failure = verdicts_.objection(config);
    if (failure != nullptr && find_unchecked()) return;
    answer.config = config;
    if (failure != nullptr) warn_of("default", *failure);
}

}  // namespace ktune::service
