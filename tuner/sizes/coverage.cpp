#include "tuner/sizes/coverage.hpp"

#include <algorithm>
#include <numeric>

namespace ktune {
namespace {

constexpr std::size_t least_covering_passes = 3;

/// Two sizes grew in step if their ratio has varied by less than this factor.
constexpr double free_ratio_spread = 2;

}  // namespace

void Coverage::add(const Spec& spec, const Problem& passed) {
    if (passes_++ == 0) {
        for (const auto& name : size_names(&spec, passed)) {
            for (std::size_t other = 0; other < sizes_.size(); ++other)
                ratios_.push_back({other, sizes_.size()});
            sizes_.push_back({name, passed.at(name).integer()});
        }
    }
    for (auto& size : sizes_) {
        const auto own = passed.at(size.name).integer();
        size.least = std::min(size.least, own);
        size.most = std::max(size.most, own);
        size.step = std::gcd(size.step, own);
    }
    for (auto& ratio : ratios_) {
        ratio.least = std::min(ratio.least, ratio_at(ratio, passed));
        ratio.most = std::max(ratio.most, ratio_at(ratio, passed));
    }
}

double Coverage::ratio_at(const Ratio& ratio, const Problem& problem) const {
    const auto size = [&](std::size_t place) {
        return std::max(problem.at(sizes_[place].name).number(), 0.5);
    };
    return size(ratio.upper) / size(ratio.lower);
}

bool Coverage::covers(const Problem& problem) const {
    const auto is_between = [&](const Size& size) {
        const auto asked = problem.at(size.name).integer();
        return asked >= size.least && asked <= size.most && (asked == 0 || asked % size.step == 0);
    };
    const auto keeps_step = [&](const Ratio& ratio) {
        const double asked = ratio_at(ratio, problem);
        return ratio.most >= free_ratio_spread * ratio.least ||
               (asked >= ratio.least && asked <= ratio.most);
    };
    return passes_ >= least_covering_passes && std::ranges::all_of(sizes_, is_between) &&
           std::ranges::all_of(ratios_, keeps_step);
}

}  // namespace ktune
