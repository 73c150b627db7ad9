#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <mutex>
#include <span>

#include "tuner/base/parallel.hpp"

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
    Magnitude all;
    std::mutex mutex;
    split_among_cores(values.size(), [&](std::size_t begin, std::size_t end) {
        Magnitude own;
        for (const double value : values.subspan(begin, end - begin)) {
            if (!std::isfinite(value)) continue;
            own.largest = std::max(own.largest, std::abs(value));
            own.whole = own.whole && value == std::trunc(value);
        }
        const std::scoped_lock lock(mutex);
        all = {std::max(all.largest, own.largest), all.whole && own.whole};
    });
    return all;
}

/// For a sum of `terms` in any order, whose partial sums are of about the size `scale`. It is 0
/// where the terms are `whole` and an Item holds such sums with room to spare.
template <class Item>
[[nodiscard]] double rounding_error(double scale, std::size_t terms, bool whole) {
    const double step = scale * std::numeric_limits<Item>::epsilon();
    return whole && step < 0.25 ? 0 : step * (8 + std::sqrt(static_cast<double>(terms)));
}

}  // namespace ktune
