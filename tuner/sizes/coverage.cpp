#include "tuner/sizes/coverage.hpp"

#include <algorithm>
#include <numeric>

namespace ktune {
namespace {

constexpr std::size_t least_covering_passes = 3;

}  // namespace

void Coverage::add(const Spec& spec, const Problem& passed) {
    if (passes_++ == 0) {
        for (const auto& name : size_names(&spec, passed))
            sizes_.push_back({name, passed.at(name).integer()});
    }
    for (auto& size : sizes_) {
        const auto own = passed.at(size.name).integer();
        size.least = std::min(size.least, own);
        size.most = std::max(size.most, own);
        size.step = std::gcd(size.step, own);
    }
}

bool Coverage::covers(const Problem& problem) const {
    return passes_ >= least_covering_passes && std::ranges::all_of(sizes_, [&](const Size& size) {
               const auto asked = problem.at(size.name).integer();
               return asked >= size.least && asked <= size.most &&
                      (asked == 0 || asked % size.step == 0);
           });
}

}  // namespace ktune
