#include "tuner/search/lookahead.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace ktune {
namespace {

constexpr double for_ever_s = std::numeric_limits<double>::infinity();

/// Configs out for each builder. A strategy that learns nothing loses nothing by a long queue.
constexpr std::size_t blind_reach = 4;
constexpr std::size_t guided_reach = 2;

/// `model` chooses well with this many Configs out, whatever the budget.
constexpr std::size_t harmless_reach = 8;

/// With more than a third of its budget out, `model` would learn too late to use it.
constexpr std::int64_t least_rounds_of_model = 3;

/// A program that came this soon was in the cache, and says nothing of the next new one.
constexpr double cached_build_s = 0.02;

}  // namespace

Lookahead::Lookahead(const Space& space, const SearchOptions& options, const SearchLimits& limits,
                     BuildPool& pool)
    : strategy_(make_strategy(space, options)),
      limits_(limits),
      pool_(pool),
      guided_(strategy_name(space, options) == "model"),
      named_{space.default_config()} {
    for (const Config& config : options.first) {
        if (const auto point = space.find(config)) named_.insert(space.config(*point));
    }
}

/// How many Configs may be out.
std::size_t Lookahead::reach() const {
    const std::size_t builders = pool_.builders();
    if (builders == 0) return 1;
    std::size_t most = blind_reach * builders;
    if (limits_.trials) most = std::min(most, static_cast<std::size_t>(*limits_.trials));
    if (!guided_) return most;
    if (limits_.trials) {
        const auto round = static_cast<std::size_t>(*limits_.trials / least_rounds_of_model);
        most = std::min(most, std::max(harmless_reach, round));
    }
    if (limits_.in_batches) return std::min(most, std::max(harmless_reach, builders));
    most = std::min(most, guided_reach * builders);
    if (builds_.count == 0 || trials_.total_s <= 0) return most;
    // Where the Trials cannot keep up with the builders, more Configs would only grow stale.
    const double trials_a_build =
        (builds_.total_s / builds_.count) / (trials_.total_s / trials_.count);
    return static_cast<std::size_t>(
        std::min(static_cast<double>(most), std::ceil(2 * trials_a_build) + 1));
}

/// The Trials left in the budget, less those that are kept for named Configs.
std::int64_t Lookahead::open_places() const {
    return limits_.trials.value_or(std::numeric_limits<std::int64_t>::max()) - made_ -
           std::ssize(owed_);
}

bool Lookahead::wants_more() const {
    if (spent_ || out_.size() >= reach()) return false;
    // Beside the Trials, more are built than the budget has room for, and the first to end count.
    const auto has_place = [&](const Built& built) { return !named_.contains(built.config); };
    const std::int64_t sure = limits_.in_batches ? std::ssize(out_) - std::ssize(owed_)
                                                 : std::ranges::count_if(ready_, has_place);
    if (sure >= open_places()) return false;
    // `model` is asked as late as can be, when a builder is free.
    return out_.empty() || !guided_ || limits_.in_batches || pool_.unbuilt() < pool_.builders();
}

void Lookahead::ask_ahead() {
    if (limits_.in_batches && !out_.empty()) return;
    while (wants_more()) {
        auto config = strategy_->ask();
        spent_ = !config;
        if (spent_) return;
        out_[*config] = ++asked_;
        if (named_.contains(*config)) owed_.insert(asked_);
        if (pool_.builders() == 0) {
            ready_.push_back({std::move(*config)});
            return;
        }
        const bool needs_build = pool_.order(*config);
        collect(0);
        // What needs no build can be told before the next ask.
        if (guided_ && !needs_build && (limits_.in_batches || !ready_.empty())) return;
    }
}

void Lookahead::end_within(double time_s) {
    limits_.time_s = std::min(limits_.time_s.value_or(for_ever_s), pool_.now_s() + time_s);
}

void Lookahead::collect(double until_s) {
    if (ready_.size() == out_.size()) return;
    for (Built& built : pool_.collect(until_s)) {
        if (built.build_s > 0) {
            strategy_->tell_build(built.config, built.build_s);
            if (built.build_s > cached_build_s)
                builds_ = {builds_.total_s + built.build_s, builds_.count + 1};
        }
        ready_.push_back(std::move(built));
    }
}

const char* Lookahead::reason_to_stop() const {
    if (limits_.trials && made_ >= *limits_.trials) return "budget";
    if (limits_.time_s && any_trial_ && pool_.now_s() >= *limits_.time_s) return "budget";
    if (!limits_.trials && !limits_.time_s && strategy_->converged()) return "converged";
    return spent_ && out_.empty() ? "exhausted" : nullptr;
}

std::optional<Built> Lookahead::next() {
    const auto number = [&](const Built& built) { return out_.at(built.config); };
    while (true) {
        if (stopped_ == nullptr) stopped_ = reason_to_stop();
        // A named Config that others have overtaken is waited for, even after the end.
        const bool ending = stopped_ != nullptr;
        if (ending && (owed_.empty() || *owed_.begin() > furthest_)) return std::nullopt;
        collect(0);
        if (!ending) ask_ahead();

        if (limits_.in_batches) {
            if (!ready_.empty() && ready_.size() == out_.size()) {
                return hand_out(std::ranges::min_element(ready_, {}, number));
            }
        } else {
            const auto first = std::ranges::find_if(ready_, [&](const Built& built) {
                return owed_.contains(number(built)) || (!ending && open_places() > 0);
            });
            if (first != ready_.end()) return hand_out(first);
        }
        collect(ending || !any_trial_ ? for_ever_s : limits_.time_s.value_or(for_ever_s));
    }
}

Built Lookahead::hand_out(const std::deque<Built>::iterator& ready) {
    Built built = std::move(*ready);
    ready_.erase(ready);
    const std::int64_t number = out_.extract(built.config).mapped();
    owed_.erase(number);
    furthest_ = std::max(furthest_, number);
    ++made_;
    handed_out_s_ = pool_.now_s();
    return built;
}

void Lookahead::tell(const Trial& trial) {
    strategy_->tell(trial);
    any_trial_ = true;
    if (const auto begun_s = std::exchange(handed_out_s_, std::nullopt)) {
        trials_ = {trials_.total_s + pool_.now_s() - *begun_s, trials_.count + 1};
    }
}

}  // namespace ktune
