#include "tuner/sizes/coverage.hpp"

#include <numeric>

namespace ktune {
namespace {

constexpr std::size_t least_covering_passes = 3;

}  // namespace

Coverage::Coverage(const Spec& spec, const Problem& asked) {
    for (const auto& [name, value] : asked) {
        if (is_size(&spec, name, value)) sizes_.push_back({&name, value.integer()});
    }
}

bool Coverage::add(const Problem& passed) {
    bool covered = ++passes_ >= least_covering_passes;
    for (auto& size : sizes_) {
        const auto theirs = passed.at(*size.name).integer();
        size.from_below |= theirs <= size.asked;
        size.from_above |= theirs >= size.asked;
        size.step = std::gcd(size.step, theirs);
        covered &= size.from_below && size.from_above && (size.step == 0 || size.asked % size.step == 0);
    }
    return covered;
}

}  // namespace ktune
