#include "service/jobs/sizes/range_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <tuple>
#include <utility>

#include "db/trials.hpp"
#include "service/answers/log_sizes.hpp"
#include "service/jobs/job_run.hpp"
#include "tuner/base/text.hpp"
#include "tuner/sizes/coverage.hpp"

namespace ktune::service {
namespace {

/// A new Problem is timed with this many of the others' leaders, this many variations of the best
/// of those, this many Configs that other sizes may need, and this many of the strategy's choice.
constexpr std::size_t visit_leaders = 34;
constexpr std::size_t visit_variations = 12;
constexpr std::size_t visit_prospects = 12;
constexpr std::int64_t visit_own_trials = 26;

/// With a budget of Trials, a Problem gets at least this many.
constexpr std::int64_t least_own_trials = 8;

/// The first Problems have no leaders to start from, so they get this many times the budget.
constexpr std::size_t opening_visits = 2;
constexpr double opening_ratio = 2;

/// Where Trials are slow, fewer Problems are tuned: each gets the time for this many. The first,
/// whose pace is not known, gets this share of the budget.
constexpr double least_visit_trials = 24;
constexpr double first_visit_share = 0.15;

/// A Problem is visited again if it lacks Trials of the Configs that are expected in these places.
constexpr std::size_t return_leaders = 24;

/// What a return costs beside the preparing.
constexpr double least_return_s = 1;

/// Every fifth visit is a return, and so are all in the last tenth of the budget.
constexpr std::size_t return_period = 5;
constexpr double returns_from_share = 0.9;

/// A Problem is left out if its inputs, its reference and this many runs would take over this share
/// of the budget, and over a second.
constexpr double counted_runs = 50;
constexpr double dearest_share = 0.02;

/// Learning may take this share of the time.
constexpr double learning_share = 0.15;

/// A fault at this many Problems, and at all so far, is not one of the sizes.
constexpr std::size_t most_opening_failures = 3;

/// How many Problems share the budget: 12 for one size, 34 for two and 62 for three.
double wanted_problems(const SizeRange& range) {
    return 12 * std::pow(static_cast<double>(range.least.size()), 1.5);
}

/// The user has not chosen the Problem, so the message names it.
[[noreturn]] void fail_at(const Problem& problem, const Error& error) {
    const auto message = fmt::format("at {}: {}", to_text(problem), error.what());
    if (dynamic_cast<const InputError*>(&error) != nullptr) throw InputError(message, error.kind());
    throw Error(message, error.kind());
}

}  // namespace

RangeRun::RangeRun(Context& context, const IdleWatch& idle_watch, Job& job, Target target,
                   std::stop_source stop)
    : context_(context),
      idle_watch_(idle_watch),
      job_(job),
      target_(std::move(target)),
      stop_(std::move(stop)),
      picker_(target_.kernel->spec(), *target_.limits(), job.order.problem, *job.order.range,
              job.order.seed,
              std::max(1.0, dearest_share * job.order.budget_s.value_or(default_range_budget_s))) {}

double RangeRun::share_spent() const {
    const auto& order = job_.order;
    const double of_time = order.budget_s ? job_.elapsed_s() / *order.budget_s : 0;
    if (!order.budget_trials) return of_time;
    const auto made = static_cast<double>(job_.trials_made());
    return std::max(of_time, made >= *order.budget_trials ? 1 : made / *order.budget_trials);
}

std::optional<RangeRun::Visit> RangeRun::new_visit() {
    auto problem = picker_.next(learning_ ? &learning_->law() : nullptr);
    if (!problem) return std::nullopt;
    Visit visit{std::move(*problem)};
    if (!learning_) return visit;
    // Variations may need a build, so they are spread among the first leaders, which mostly do not.
    visit.first = learning_->leaders(visit.problem, visit_leaders);
    std::size_t place = 0;
    for (auto& config : learning_->variations(visit.problem, visit_variations)) {
        place = std::min(place + 2, visit.first.size());
        visit.first.insert(visit.first.begin() + place, std::move(config));
    }
    add_prospects(visit);
    return visit;
}

/// Larger Problems are reached from those whose cost is known, and that of earlier Jobs' is not.
std::optional<RangeRun::Visit> RangeRun::costing_visit() {
    if (!picker_.held_back() || !largest_earlier_) return std::nullopt;
    return Visit{std::exchange(largest_earlier_, std::nullopt).value()};
}

void RangeRun::add_prospects(Visit& visit) {
    const auto& spec = *target_.kernel->spec();
    const auto most = visit.first.size() + visit_prospects;
    for (const auto& config : prospects_) {
        if (visit.first.size() == most) break;
        if (in_domain(spec, visit.problem, *target_.limits(), config) &&
            prospected_.insert(config).second)
            visit.first.push_back(config);
    }
}

std::optional<RangeRun::Visit> RangeRun::return_visit() {
    if (!learning_) return std::nullopt;
    std::optional<Visit> best;
    double most_worth = 0;
    for (const auto& at : learning_->timed()) {
        if (!tuned_.contains(at.problem)) continue;
        Visit visit{.problem = at.problem, .is_return = true};
        double worth = 0;
        double place = 0;
        for (auto& config : learning_->leaders(at.problem, return_leaders)) {
            ++place;
            if (at.times_us.contains(config) || offered_[at.problem].contains(config)) continue;
            worth += 1 / place;
            visit.first.push_back(std::move(config));
        }
        worth /= least_return_s + tuned_.at(at.problem);
        if (worth <= most_worth) continue;
        most_worth = worth;
        best = std::move(visit);
    }
    return best;
}

double RangeRun::visit_ratio() const {
    return tuned_.size() < opening_visits ? opening_ratio : 1;
}

/// Of the whole budget.
double RangeRun::visit_share() const {
    return visit_ratio() / wanted_problems(*job_.order.range);
}

std::optional<double> RangeRun::search_s() const {
    const auto& whole = job_.order;
    if (!whole.budget_s) return std::nullopt;
    const auto made = static_cast<double>(job_.trials_made());
    const double least_s = made > 0 ? least_visit_trials * job_.elapsed_s() / made
                                    : first_visit_share * *whole.budget_s;
    return std::max(visit_share() * *whole.budget_s, least_s);
}

JobOrder RangeRun::order_of(const Visit& visit) const {
    const auto& whole = job_.order;
    const double ratio = visit_ratio();
    auto order = whole;
    order.problem = visit.problem;
    order.seed += visits_;
    auto trials = std::ssize(visit.first);
    if (!visit.is_return) trials += std::llround(ratio * ratio * visit_own_trials);
    if (const auto all = whole.budget_trials) {
        const auto own =
            std::max<std::int64_t>(std::llround(visit_share() * *all), least_own_trials);
        trials = std::min({trials, own, *all - job_.trials_made()});
    }
    order.budget_trials = trials;
    return order;
}

void RangeRun::make(const Visit& visit, Tuner& tuner) {
    auto& store = context_.store;
    const auto order = order_of(visit);
    ++visits_;
    job_.turn_to(visit.problem, tuned_.size());
    auto target = target_;
    target.problem = visit.problem;
    std::optional<Json> outcome;
    try {
        JobRun run(context_, idle_watch_, job_, order, target, stop_);
        outcome = run.run(tuner, store.next_date_us(target.key()), {visit.first, search_s()});
    } catch (const Error& error) {
        const bool of_size = error.kind() == "too_large" || error.kind() == "empty_space";
        const bool of_kernel = error.kind() == "no_winner" || error.kind() == "reference_failed";
        if (!of_size && !of_kernel) fail_at(visit.problem, error);
        failures_.push_back(
            fmt::format("At {}, {}", to_text(visit.problem), first_line(error.what())));
        if (tuned_.empty() && failures_.size() == most_opening_failures)
            fail_at(visit.problem, error);
        offered_[visit.problem].insert(visit.first.begin(), visit.first.end());
        picker_.note_known(visit.problem);
    }
    if (!outcome) return;
    for (const auto& note : outcome->at("notes"))
        notes_.emplace(note.get<std::string>(), visit.problem);
    const auto& spent = outcome->at("spent");
    for (const auto& [part, seconds] : spent.items()) spent_s_[part] += seconds.get<double>();
    const double preparing_s = tuned_[visit.problem] = spent.at("preparing_s");
    if (visit.is_return)
        return offered_[visit.problem].insert(visit.first.begin(), visit.first.end());

    const double time_us = outcome->at("time_us");
    const auto expected = store.with_database([&](Sqlite& database) {
        return visit.first.empty()
                   ? std::nullopt
                   : find_trial(database, problem_row(database, target.key()), visit.first[0]);
    });
    const double expected_us = expected ? std::max(expected->trial.time_us, time_us) : time_us;
    picker_.note_tuned(
        visit.problem, preparing_s + counted_runs * time_us / 1e6,
        time_us > 0 ? std::log(expected_us / time_us) * reliability(time_us, time_us) : 0);
}

void RangeRun::learn() {
    const double begun_s = job_.elapsed_s();
    learning_ = learn_sizes(context_.store, target_);
    prospects_ = learning_ ? learning_->prospects() : std::vector<Config>{};
    const double took_s = job_.elapsed_s() - begun_s;
    spent_s_["learning_s"] += took_s;
    learn_from_s_ = begun_s + took_s / learning_share;
}

std::optional<Json> RangeRun::run(Tuner& tuner) {
    learn();
    if (learning_) {
        const auto level = [&](const Problem& problem) {
            return LogSizes(*target_.kernel, problem).level();
        };
        for (const auto& at : learning_->timed()) {
            if (!picker_.holds(at.problem)) continue;
            // Its cost is not stored, but it was borne once.
            picker_.note_tuned(at.problem, INFINITY, 0);
            tuned_[at.problem] = 0;
            if (!largest_earlier_ || level(at.problem) > level(*largest_earlier_))
                largest_earlier_ = at.problem;
        }
    }
    std::string stopped = "budget";
    bool is_learned = true;
    while (share_spent() < 1 && !stop_.stop_requested()) {
        const bool returns =
            share_spent() > returns_from_share || visits_ % return_period == return_period - 1;
        auto visit = returns ? return_visit() : std::nullopt;
        if (!visit) visit = new_visit();
        if (!visit) visit = costing_visit();
        if (!visit) visit = return_visit();
        if (!visit && is_learned) {
            stopped = "converged";
            break;
        }
        if (visit) make(*visit, tuner);
        is_learned =
            !visit || job_.elapsed_s() >= learn_from_s_ || visits_ <= least_learned_problems;
        if (is_learned) learn();
    }
    if (!is_learned) std::ignore = learn_sizes(context_.store, target_);
    if (stop_.stop_requested()) return std::nullopt;
    if (!tuned_.empty()) return result(stopped);
    throw InputError(fmt::format("no Problem of {} could be tuned. {}", to_text(job_.order.problem),
                                 !failures_.empty() ? failures_.front()
                                 : visits_ == 0 && stopped == "budget"
                                     ? "The budget allows no Trial."
                                     : "The constraints or the device's memory allow none."),
                     "empty_space");
}

Json RangeRun::result(const std::string& stopped) const {
    const auto status = job_.status();
    Json json{
        {"stopped", stopped}, {"new_trials", status.at("trials")}, {"answers", Json::array()}};
    for (const char* field : {"job", "kernel", "problem", "device", "range", "elapsed_s"})
        json[field] = status.at(field);
    Coverage coverage;
    for (const auto& [problem, preparing_s] : tuned_) {
        const auto answer = context_.store.answers()->exact(*target_.kernel, target_.identity,
                                                            target_.limits(), problem);
        if (answer) {
            json["answers"].push_back(answer->json());
            json["answers"].back()["default_config"] =
                target_.kernel->default_config(problem, target_.limits());
        }
        coverage.add(*target_.kernel->spec(), problem);
    }
    SizeRange reached;
    for (const auto& size : coverage.sizes()) {
        if (!job_.order.range->least.contains(size.name)) continue;
        reached.least[size.name] = size.least;
        reached.most[size.name] = size.most;
    }
    json["tuned_range"] = reached;
    json["spent"] = spent_s_;
    auto notes = Json::array();
    if (picker_.left_out())
        notes.push_back(
            "The largest Problems were left out, as too large for the device or too slow for this "
            "budget.");
    if (!failures_.empty()) {
        notes.push_back(fmt::format(
            "{} could not be tuned. {}",
            failures_.size() == 1 ? "1 Problem" : fmt::format("{} Problems", failures_.size()),
            failures_.front()));
    }
    constexpr std::size_t most_notes = 5;
    for (auto note = notes_.begin(); note != notes_.end() && notes.size() < most_notes; ++note)
        notes.push_back(fmt::format("At {}: {}", to_text(note->second), note->first));
    json["notes"] = notes;
    return json;
}

}  // namespace ktune::service
