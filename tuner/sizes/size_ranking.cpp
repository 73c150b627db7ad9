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
    const auto& law = model_.law;
    std::vector<SizeSlots> sizes;
    std::vector<std::vector<double>> rounded;
    for (const auto& problem : model_.problems) {
        logs_.push_back(size_logs(spec_.get(), problem));
        sizes.emplace_back(*spec_, problem);
        rounded.push_back(rounded_sizes(law.roundings, problem));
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
    Footprint footprint;
    std::vector<Term> terms;
    for (std::size_t i = 0; i < configs.size(); ++i) {
        places_.emplace(std::move(configs[i]), i);
        const auto& candidate = model_.candidates[i];
        const auto& formula = formulas_[i];
        steps_.push_back(rounding_steps(law.roundings, candidate.config));
        for (const auto& [place, time_us] : candidate.times_us) {
            if (!formula || !formula->work_out(sizes[place], footprint)) continue;
            list_terms(footprint, device_, terms);
            const double work = law.work(logs_[place]) * law.padding(rounded[place], steps_[i]);
            const double law_us = law.time_us(candidate.weights, footprint, terms, work);
            deviations_[place].push_back(
                {i, std::log(time_us / law_us / model_.problem_factors[place]),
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

/// Ranks the candidates at one Problem.
class SizeRanking::Ranker {
public:
    Ranker(const SizeRanking& ranking, const Problem& problem);

    void weigh(std::size_t candidate);
    [[nodiscard]] std::vector<Ranked> fastest(std::size_t count);

private:
    /// The weighted sum of a candidate's Deviations.
    struct Nearby {
        double error = 0;
        double weight = 1;
    };

    const SizeRanking& of_;
    Problem judged_;
    SizeSlots asked_;
    SizeSlots sizes_;
    std::vector<double> rounded_;
    double work_ = 0;
    std::size_t default_ = SIZE_MAX;
    std::vector<Nearby> nearby_;
    std::vector<Ranked> ranked_;
    Footprint footprint_;
    std::vector<Term> terms_;
};

SizeRanking::Ranker::Ranker(const SizeRanking& ranking, const Problem& problem)
    : of_(ranking),
      judged_(of_.within_reach(problem)),
      asked_(*of_.spec_, problem),
      sizes_(*of_.spec_, judged_),
      rounded_(rounded_sizes(of_.model_.law.roundings, judged_)),
      nearby_(of_.formulas_.size()) {
    const auto logs = size_logs(of_.spec_.get(), judged_);
    work_ = of_.model_.law.work(logs);
    if (const auto stated = stated_default(*of_.spec_, problem, of_.device_))
        default_ = of_.find(*stated).value_or(default_);
    for (std::size_t place = 0; place < of_.logs_.size(); ++place) {
        const double distance = size_distance(logs, of_.logs_[place]);
        if (distance > farthest_distance) continue;
        const double closeness = even_distance / (distance + 0.01);
        for (const auto& [candidate, error, weight] : of_.deviations_[place]) {
            nearby_[candidate].error += closeness * closeness * weight * error;
            nearby_[candidate].weight += closeness * closeness * weight;
        }
    }
    ranked_.reserve(nearby_.size());
}

void SizeRanking::Ranker::weigh(std::size_t candidate) {
    const auto& weighed = of_.model_.candidates[candidate];
    if (weighed.is_reserve && candidate != default_) return;
    const auto& formula = of_.formulas_[candidate];
    if (!formula || !formula->allows(asked_) || !formula->work_out(sizes_, footprint_)) return;
    list_terms(footprint_, of_.device_, terms_);
    const auto& law = of_.model_.law;
    const double work = work_ * law.padding(rounded_, of_.steps_[candidate]);
    const auto [error, weight] = nearby_[candidate];
    const double time_us = law.time_us(weighed.weights, footprint_, terms_, work) *
                           std::exp(error / weight + doubt / std::sqrt(weight));
    if (std::isfinite(time_us)) ranked_.push_back({candidate, time_us});
}

std::vector<SizeRanking::Ranked> SizeRanking::Ranker::fastest(std::size_t count) {
    const auto own = std::ranges::find(ranked_, default_, &Ranked::candidate);
    if (own != ranked_.end()) {
        const auto first = *std::ranges::min_element(ranked_, {}, &Ranked::time_us);
        const auto likely_us = [&](const Ranked& one) {
            return one.time_us * std::exp(-doubt / std::sqrt(nearby_[one.candidate].weight));
        };
        if (likely_us(*own) < likely_us(first) * clear_gain + of_.clear_saving_us_)
            own->time_us = std::min(own->time_us, first.time_us / clear_gain);
    }
    const auto end = ranked_.begin() + static_cast<std::ptrdiff_t>(std::min(count, ranked_.size()));
    std::partial_sort(ranked_.begin(), end, ranked_.end(), [](const Ranked& a, const Ranked& b) {
        return std::pair(a.time_us, a.candidate) < std::pair(b.time_us, b.candidate);
    });
    return {ranked_.begin(), end};
}

std::vector<SizeRanking::Ranked> SizeRanking::rank(const Problem& problem,
                                                   std::size_t count) const {
    Ranker ranker(*this, problem);
    for (std::size_t candidate = 0; candidate < formulas_.size(); ++candidate)
        ranker.weigh(candidate);
    return ranker.fastest(count);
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
