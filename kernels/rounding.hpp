#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

/// How far a right sum may be off. That follows the size of its terms, so no fixed tolerance suits
/// both a built-in's whole numbers, where one lost term must show, and a user's own data.
namespace ktune {

/// What rounding depends on in an array. NaNs and infinities do not count.
struct Magnitude {
    double largest = 0;  ///< Of the absolute values.
    bool whole = true;
};

template <class Item>
[[nodiscard]] Magnitude magnitude_of(std::span<Item> values) {
    Magnitude magnitude;
    for (const double value : values) {
        if (!std::isfinite(value)) continue;
        magnitude.largest = std::max(magnitude.largest, std::abs(value));
        magnitude.whole = magnitude.whole && value == std::trunc(value);
    }
    return magnitude;
}

/// For a sum of `terms` in any order, whose partial sums are of about the size `scale`. It is 0
/// where the terms are `whole` and an Item holds such sums with room to spare.
template <class Item>
[[nodiscard]] double rounding_error(double scale, std::size_t terms, bool whole) {
    const double step = scale * std::numeric_limits<Item>::epsilon();
    return whole && step < 0.25 ? 0 : step * (8 + std::sqrt(static_cast<double>(terms)));
}

}  // namespace ktune
