#include "tuner/sizes/size_ranking.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "tuner/sizes/size_place.hpp"

namespace ktune {
namespace {

/// A Trial at this distance counts as much as the law does.
constexpr double even_distance = 2;

/// Problems further off than this tell nothing that the law does not.
constexpr double farthest_distance = 12;

/// The log of the factor by which a Config with no Trial nearby is taken to be slower.
constexpr double doubt = 0.25;

/// Sizes further than this factor beyond the timed ones are judged as if they were no further,
/// since terms that were too small to measure may rule there.
constexpr std::int64_t law_reach = 4;

/// A smaller gain over the default is as likely to be a loss. It must also save this share of a
/// launch.
constexpr double clear_gain = 1.04;
constexpr double clear_launches = 0.6;

}  // namespace

SizeRanking::SizeRanking(SizeModel model, std::shared_ptr<const Spec> spec, const Device& device)
    : model_(std::move(model)),
      spec_(std::move(spec)),
      device_(device),
      deviations_(model_.problems.size()) {
    std::vector<LawAt> laws;
    for (const auto& problem : model_.problems) {
        logs_.push_back(size_logs(spec_.get(), problem));
        laws.emplace_back(model_.law, *spec_, device_, problem);
        timed_.add(*spec_, problem);
    }
    double shortest_us = INFINITY;
    for (const auto& candidate : model_.candidates) {
        for (const auto& pass : candidate.times_us)
            shortest_us = std::min(shortest_us, pass.second);
    }
    if (model_.candidates.empty()) return;
    clear_saving_us_ = clear_launches * launch_us(shortest_us);
    std::vector<Config> configs(model_.candidates.size());
    std::ranges::transform(model_.candidates, configs.begin(), &SizeModel::Candidate::config);
    formulas_ = FootprintFormula::of_each(*spec_, model_.problems.front(), device, configs);
    for (std::size_t i = 0; i < configs.size(); ++i) {
        places_.emplace(std::move(configs[i]), i);
        const auto& candidate = model_.candidates[i];
        const auto& formula = formulas_[i];
        steps_.push_back(rounding_steps(model_.law.roundings, candidate.config));
        if (!formula) continue;
        for (const auto& [place, time_us] : candidate.times_us) {
            const auto law_us = laws[place].time_us(*formula, candidate.weights, steps_[i]);
            if (!law_us) continue;
            deviations_[place].push_back(
                {i, std::log(time_us / *law_us / model_.problem_factors[place]),
                 reliability(time_us, shortest_us)});
        }
    }
}

std::optional<std::size_t> SizeRanking::find(const Config& config) const {
    const auto found = places_.find(config);
    return found == places_.end() ? std::nullopt : std::optional(found->second);
}

Problem SizeRanking::within_reach(Problem problem) const {
    for (const auto& size : timed_.sizes()) {
        auto& asked = problem.at(size.name);
        if (asked.integer() / law_reach > size.most) asked = size.most * law_reach;
        if (asked.integer() < size.least / law_reach) asked = size.least / law_reach;
    }
    return problem;
}

std::vector<SizeRanking::Nearby> SizeRanking::deviations_near(const Problem& problem) const {
    const auto logs = size_logs(spec_.get(), problem);
    std::vector<Nearby> nearby(formulas_.size());
    for (std::size_t place = 0; place < logs_.size(); ++place) {
        const double distance = size_distance(logs, logs_[place]);
        if (distance > farthest_distance) continue;
        const double closeness = even_distance / (distance + 0.01);
        for (const auto& [candidate, error, weight] : deviations_[place]) {
            nearby[candidate].error += closeness * closeness * weight * error;
            nearby[candidate].weight += closeness * closeness * weight;
        }
    }
    return nearby;
}

std::vector<SizeRanking::Ranked> SizeRanking::rank(const Problem& problem,
                                                   std::size_t count) const {
    const auto judged = within_reach(problem);
    const auto nearby = deviations_near(judged);
    const auto stated = stated_default(*spec_, problem, device_);
    const auto usual = stated ? find(*stated).value_or(SIZE_MAX) : SIZE_MAX;

    SizeSlots asked(*spec_, problem);
    LawAt law(model_.law, *spec_, device_, judged);
    std::vector<Ranked> ranked;
    ranked.reserve(formulas_.size());
    for (std::size_t i = 0; i < formulas_.size(); ++i) {
        const auto& candidate = model_.candidates[i];
        const auto& formula = formulas_[i];
        if ((candidate.is_reserve && i != usual) || !formula || !formula->allows(asked)) continue;
        const auto law_us = law.time_us(*formula, candidate.weights, steps_[i]);
        if (!law_us) continue;
        const auto [error, weight] = nearby[i];
        const double time_us = *law_us * std::exp(error / weight + doubt / std::sqrt(weight));
        if (std::isfinite(time_us)) ranked.push_back({i, time_us});
    }
    const auto own = std::ranges::find(ranked, usual, &Ranked::candidate);
    if (own != ranked.end()) {
        const auto first = *std::ranges::min_element(ranked, {}, &Ranked::time_us);
        const auto likely_us = [&](const Ranked& one) {
            return one.time_us * std::exp(-doubt / std::sqrt(nearby[one.candidate].weight));
        };
        if (likely_us(*own) < likely_us(first) * clear_gain + clear_saving_us_)
            own->time_us = std::min(own->time_us, first.time_us / clear_gain);
    }
    const auto end = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(count, ranked.size()));
    std::partial_sort(ranked.begin(), end, ranked.end(), [](const Ranked& a, const Ranked& b) {
        return std::pair(a.time_us, a.candidate) < std::pair(b.time_us, b.candidate);
    });
    return {ranked.begin(), end};
}

std::vector<std::size_t> SizeRanking::passes(std::size_t candidate, const Problem& problem) const {
    const auto logs = size_logs(spec_.get(), problem);
    std::vector<std::pair<double, std::size_t>> found;
    for (const auto& pass : model_.candidates[candidate].times_us)
        found.emplace_back(size_distance(logs, logs_[pass.first]), pass.first);
    std::ranges::sort(found);
    std::vector<std::size_t> places(found.size());
    std::ranges::transform(found, places.begin(), [](const auto& pass) { return pass.second; });
    return places;
}

}  // namespace ktune
