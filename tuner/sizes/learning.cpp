#include "tuner/sizes/learning.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "tuner/sizes/size_place.hpp"

namespace ktune {
namespace {

constexpr std::size_t least_compared_configs = 3;

/// The pool has this many of each Problem's fastest Configs.
constexpr std::size_t pooled_places = 6;

/// Weighing this many takes a look-up about 30 microseconds.
constexpr std::size_t most_candidates = 96;

constexpr std::size_t varied_leaders = 6;
constexpr std::size_t most_varied_values = 16;

SizeModel pool_model(const TimeFit& fit, const std::vector<TimedProblem>& timed) {
    SizeModel model{.law = fit.law(), .problem_factors = fit.problem_factors()};
    std::set<Config> pooled;
    for (const auto& at : timed) {
        model.problems.push_back(at.problem);
        std::multimap<double, const Config*> by_time;
        for (const auto& [config, time_us] : at.times_us) by_time.emplace(time_us, &config);
        std::size_t place = 0;
        for (auto fast = by_time.begin(); fast != by_time.end() && place++ < pooled_places; ++fast)
            pooled.insert(*fast->second);
    }
    for (const auto& config : pooled) {
        auto& candidate =
            model.candidates.emplace_back(SizeModel::Candidate{config, fit.weights(config)});
        for (std::size_t place = 0; place < timed.size(); ++place) {
            const auto time = timed[place].times_us.find(config);
            if (time != timed[place].times_us.end()) candidate.times_us[place] = time->second;
        }
    }
    return model;
}

}  // namespace

SizeLearning::SizeLearning(std::shared_ptr<const Spec> spec, const Device& device,
                           std::vector<TimedProblem> timed)
    : spec_(std::move(spec)),
      device_(device),
      timed_(std::move(timed)),
      fit_(*spec_, device_, timed_),
      pool_(pool_model(fit_, timed_), spec_, device_) {}

bool SizeLearning::is_telling() const {
    const auto is_compared = [](const TimedProblem& at) {
        return at.times_us.size() >= least_compared_configs;
    };
    return std::ranges::count_if(timed_, is_compared) >=
           static_cast<std::ptrdiff_t>(least_learned_problems);
}

SizeModel SizeLearning::model() const {
    auto model = pool_.model();
    if (model.candidates.size() <= most_candidates) return model;

    // By candidate and Problem, the best time over its own.
    std::vector<std::vector<double>> speeds(model.candidates.size(),
                                            std::vector<double>(timed_.size()));
    for (std::size_t place = 0; place < timed_.size(); ++place) {
        const auto ranked = pool_.rank(timed_[place].problem);
        for (const auto& one : ranked)
            speeds[one.candidate][place] = ranked[0].time_us / one.time_us;
    }
    // A Problem is worth the speeds of its best candidate and, for less, of its second best, which
    // keeps those that serve well between the Problems.
    constexpr double second_worth = 0.5;
    std::vector<std::pair<double, double>> reached(timed_.size());
    const auto raised = [](std::pair<double, double> best, double speed) {
        return std::pair(std::max(best.first, speed),
                         std::max(best.second, std::min(best.first, speed)));
    };
    const auto gain = [&](const std::vector<double>& own) {
        double sum = 0;
        for (std::size_t place = 0; place < own.size(); ++place) {
            const auto after = raised(reached[place], own[place]);
            sum += after.first - reached[place].first +
                   second_worth * (after.second - reached[place].second);
        }
        return sum;
    };
    std::vector<SizeModel::Candidate> chosen;
    while (chosen.size() < most_candidates) {
        const auto best = std::ranges::max_element(speeds, {}, gain);
        if (gain(*best) <= 0) break;
        chosen.push_back(std::move(model.candidates[best - speeds.begin()]));
        for (std::size_t place = 0; place < reached.size(); ++place)
            reached[place] = raised(reached[place], std::exchange((*best)[place], 0));
    }
    model.candidates = std::move(chosen);
    return model;
}

std::vector<Config> SizeLearning::leaders(const Problem& problem, std::size_t count) const {
    std::vector<Config> configs;
    for (const auto& one : pool_.rank(problem)) {
        if (configs.size() == count) break;
        const auto& config = pool_.model().candidates[one.candidate].config;
        if (in_domain(*spec_, problem, device_, config)) configs.push_back(config);
    }
    return configs;
}

std::vector<Config> SizeLearning::variations(const Problem& problem, std::size_t count) const {
    std::set<Config> seen;
    for (const auto& candidate : pool_.model().candidates) seen.insert(candidate.config);
    const SizeSlots sizes(*spec_, problem);
    const double work = law().work(size_logs(spec_.get(), problem));
    Footprint footprint;
    std::vector<Term> terms;
    std::multimap<double, Config> by_time;
    for (const auto& leader : leaders(problem, varied_leaders)) {
        for (const auto& param : spec_->params) {
            const std::size_t stride = 1 + (param.values.size() - 1) / most_varied_values;
            for (std::size_t place = 0; place < param.values.size(); place += stride) {
                auto config = leader;
                config[param.name] = param.values[place];
                if (!seen.insert(config).second || !in_domain(*spec_, problem, device_, config))
                    continue;
                const auto formula = FootprintFormula::of(*spec_, problem, device_, config);
                if (!formula || !formula->work_out(sizes, footprint)) continue;
                list_terms(footprint, device_.identity.compute_units, terms);
                by_time.emplace(law().time_us(fit_.weights(config), footprint, terms, work),
                                config);
            }
        }
    }
    std::vector<Config> configs;
    for (auto next = by_time.begin(); next != by_time.end() && configs.size() < count; ++next)
        configs.push_back(std::move(next->second));
    return configs;
}

}  // namespace ktune
