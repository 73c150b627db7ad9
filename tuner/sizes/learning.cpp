#include "tuner/sizes/learning.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "tuner/base/parallel.hpp"
#include "tuner/sizes/size_place.hpp"

namespace ktune {
namespace {

constexpr std::size_t least_compared_configs = 3;

/// Candidates are judged at the timed Problems, and at this many between them for each.
constexpr std::size_t probes_per_problem = 8;
constexpr std::size_t most_probes = 300;

/// Finding the default is so much cheaper that it is done at this many for each of those.
constexpr std::size_t default_probes_per_probe = 8;

/// One leader in this many comes from all the Configs, and not from the model's candidates.
constexpr std::size_t leaders_per_outsider = 5;

constexpr std::size_t varied_leaders = 6;
constexpr std::size_t leaders_for_a_core = 8;
constexpr std::size_t most_varied_values = 16;

/// The law cannot tell smaller gains, as a log, from none.
constexpr double least_prospect_gain = 0.05;

/// A default that follows the sizes knows what the law may not, which is worth this gain.
constexpr double default_worth = 0.2;

SizeModel model_of_all(const TimeFit& fit, const std::vector<TimedProblem>& timed) {
    SizeModel model{.law = fit.law(), .problem_factors = fit.problem_factors()};
    std::map<Config, std::map<std::size_t, double>> times;
    for (const auto& at : timed) {
        for (const auto& [config, time_us] : at.times_us)
            times[config][model.problems.size()] = time_us;
        model.problems.push_back(at.problem);
    }
    for (auto& [config, times_us] : times)
        model.candidates.push_back({config, fit.weights(config), std::move(times_us)});
    return model;
}

std::vector<Problem> probes_around(const Spec& spec, const std::vector<Problem>& timed) {
    auto probes =
        problems_between(spec, timed, std::min(probes_per_problem * timed.size(), most_probes));
    probes.insert(probes.end(), timed.begin(), timed.end());
    return probes;
}

DefaultShares default_shares(const Spec& spec, const Device& device,
                             const std::vector<Problem>& probes) {
    const auto count = default_probes_per_probe * probes.size();
    DefaultShares shares;
    for (const auto& problem : problems_between(spec, probes, count)) {
        if (const auto usual = stated_default(spec, problem, device))
            shares[*usual] += 1 / static_cast<double>(count);
    }
    return shares;
}

template <class Order>
std::vector<Config> first_configs(const std::multimap<double, Config, Order>& ordered,
                                  std::size_t count) {
    std::vector<Config> configs;
    for (auto next = ordered.begin(); next != ordered.end() && configs.size() < count; ++next)
        configs.push_back(next->second);
    return configs;
}

}  // namespace

SizeLearning::SizeLearning(std::shared_ptr<const Spec> spec, const Device& device,
                           std::vector<TimedProblem> timed)
    : spec_(std::move(spec)),
      device_(device),
      timed_(std::move(timed)),
      fit_(*spec_, device_, timed_),
      all_(model_of_all(fit_, timed_), spec_, device_),
      probes_(probes_around(*spec_, all_.model().problems)),
      defaults_(default_shares(*spec_, device_, probes_)),
      shortlist_(shortlisted(all_, probes_, defaults_), spec_, device_) {}

bool SizeLearning::is_telling() const {
    const auto is_compared = [](const TimedProblem& at) {
        return at.times_us.size() >= least_compared_configs;
    };
    return std::ranges::count_if(timed_, is_compared) >=
           static_cast<std::ptrdiff_t>(least_learned_problems);
}

std::vector<Config> SizeLearning::leaders(const Problem& problem, std::size_t count) const {
    std::set<Config> seen;
    std::multimap<double, Config> by_time;
    const auto add = [&](const SizeRanking& ranking, std::size_t wanted) {
        for (const auto& one : ranking.rank(problem, 2 * count)) {
            const auto& config = ranking.model().candidates[one.candidate].config;
            if (by_time.size() < wanted && seen.insert(config).second &&
                in_domain(*spec_, problem, device_, config))
                by_time.emplace(one.time_us, config);
        }
    };
    add(shortlist_, count - count / leaders_per_outsider);
    add(all_, count);
    return first_configs(by_time, count);
}

std::optional<SizeLearning::Variation> SizeLearning::as_variation(Config config) const {
    auto formula = FootprintFormula::of(*spec_, timed_.front().problem, device_, config);
    if (!formula) return std::nullopt;
    auto weights = fit_.weights(config);
    auto steps = rounding_steps(law().roundings, config);
    return Variation{std::move(config), std::move(*formula), std::move(weights), std::move(steps)};
}

std::vector<SizeLearning::Variation> SizeLearning::untried_variations(const Config& leader) const {
    std::vector<Variation> found;
    for (const auto& param : spec_->params) {
        const std::size_t stride = 1 + (param.values.size() - 1) / most_varied_values;
        for (std::size_t place = 0; place < param.values.size(); place += stride) {
            auto config = leader;
            config[param.name] = param.values[place];
            if (all_.find(config)) continue;
            if (auto variation = as_variation(std::move(config)))
                found.push_back(std::move(*variation));
        }
    }
    return found;
}

std::vector<Config> SizeLearning::variations(const Problem& problem, std::size_t count) const {
    LawAt at(law(), *spec_, device_, problem);
    std::set<Config> seen;
    std::multimap<double, Config> by_time;
    for (const auto& leader : leaders(problem, varied_leaders)) {
        for (const auto& variation : untried_variations(leader)) {
            const auto time_us = variation.law_us(at);
            if (time_us && seen.insert(variation.config).second &&
                in_domain(*spec_, problem, device_, variation.config))
                by_time.emplace(*time_us, variation.config);
        }
    }
    return first_configs(by_time, count);
}

std::map<Config, double> SizeLearning::gains_over(const Config& leader,
                                                  const std::vector<const Problem*>& probes) const {
    const auto unvaried = probes.empty() ? std::nullopt : as_variation(leader);
    if (!unvaried) return {};
    const auto untried = untried_variations(leader);
    std::map<Config, double> gains;
    for (const auto* probe : probes) {
        LawAt at(law(), *spec_, device_, *probe);
        const double leader_us = unvaried->law_us(at).value_or(0);
        const Variation* best = nullptr;
        double best_us = leader_us * std::exp(-least_prospect_gain);
        for (const auto& variation : untried) {
            const double time_us = variation.law_us(at).value_or(best_us);
            if (time_us >= best_us) continue;
            best = &variation;
            best_us = time_us;
        }
        if (best != nullptr) gains[best->config] += std::log(leader_us / best_us);
    }
    return gains;
}

std::vector<Config> SizeLearning::prospects() const {
    const auto& candidates = model().candidates;
    std::vector<std::vector<const Problem*>> led(candidates.size());
    for (const auto& probe : probes_) {
        for (const auto& one : shortlist_.rank(probe, 1)) led[one.candidate].push_back(&probe);
    }
    std::vector<std::map<Config, double>> by_leader(candidates.size());
    const auto vary = [&](std::size_t i) {
        by_leader[i] = gains_over(candidates[i].config, led[i]);
    };
    each_on_cores(candidates.size(), vary, leaders_for_a_core);

    std::map<Config, double> gains;
    for (const auto& some : by_leader) {
        for (const auto& [config, gain] : some) gains[config] += gain;
    }
    for (const auto& [config, share] : defaults_) {
        if (!all_.find(config))
            gains[config] += default_worth * share * static_cast<double>(probes_.size());
    }
    std::multimap<double, Config, std::greater<>> by_gain;
    for (const auto& [config, gain] : gains) by_gain.emplace(gain, config);
    return first_configs(by_gain, by_gain.size());
}

}  // namespace ktune
