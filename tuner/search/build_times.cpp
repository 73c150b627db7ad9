#include "tuner/search/build_times.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace ktune {
namespace {

/// What any Trial is taken to cost beside its build, so that short builds hardly sway the search.
constexpr double trial_cost_s = 0.5;

constexpr std::size_t most_remembered_builds = 256;
constexpr int fitting_rounds = 3;

}  // namespace

BuildTimes::BuildTimes(const std::vector<Param>& params) {
    factors_.reserve(params.size());
    for (const Param& param : params) factors_.emplace_back(param.values.size(), 1.0F);
}

void BuildTimes::add(const Point& point, double build_s) {
    builds_.push_back({point, std::log(build_s + trial_cost_s)});
    if (builds_.size() > most_remembered_builds) builds_.pop_front();

    // Ridge regression of the log, one param at a time: each takes what the others leave.
    double mean = 0;
    for (const Build& build : builds_) mean += build.log_cost / static_cast<double>(builds_.size());
    std::vector<double> left(builds_.size());
    std::ranges::transform(builds_, left.begin(),
                           [&](const Build& build) { return build.log_cost - mean; });
    std::vector<std::vector<double>> effects(factors_.size());
    for (int round = 0; round < fitting_rounds; ++round) {
        for (std::size_t param = 0; param < factors_.size(); ++param) {
            std::vector<double>& effect = effects[param];
            effect.resize(factors_[param].size());
            std::vector<double> sums(effect.size());
            std::vector<double> counts(effect.size(), 1);
            for (std::size_t i = 0; i < builds_.size(); ++i) {
                const auto value = builds_[i].point[param];
                left[i] += effect[value];
                sums[value] += left[i];
                ++counts[value];
            }
            std::ranges::transform(sums, counts, effect.begin(), std::divides());
            for (std::size_t i = 0; i < builds_.size(); ++i) {
                left[i] -= effect[builds_[i].point[param]];
            }
        }
    }
    for (std::size_t param = 0; param < factors_.size(); ++param) {
        std::ranges::transform(effects[param], factors_[param].begin(),
                               [](double effect) { return static_cast<float>(std::exp(effect)); });
    }
}

float BuildTimes::cost(const Point& point) const {
    float cost = 1;
    if (builds_.empty()) return cost;
    for (std::size_t param = 0; param < point.size(); ++param)
        cost *= factors_[param][point[param]];
    return cost;
}

}  // namespace ktune
