#pragma once

#include <mutex>

#include "kernels/host_code.hpp"
#include "kernels/rounding.hpp"

/// Host code for sums. A reference also allows for their rounding; a plain loop does not.
namespace ktune {

/// Writes the sum of `term(i)`, for each `i` below `count`, to the buffer `result`.
template <class Item, class Wide>
void write_sum(const HostData& data, std::size_t count, const auto& term) {
    constexpr bool reference = !std::is_same_v<Item, Wide>;
    // The result is looked up before the loop. A call after the loop would make GCC keep the sum
    // in memory, at a third of the speed.
    auto& result = data.buffer<Item>("result")[0];
    Wide sum = 0;
    double largest_sum = 0;
    double squares = 0;
    bool whole = true;
    for (std::size_t i = 0; i < count; ++i) {
        const Wide value = term(i);
        sum += value;
        if constexpr (reference) {
            largest_sum = std::max<double>(largest_sum, std::abs(sum));
            squares += value * value;
            whole = whole && static_cast<double>(value) == std::trunc(static_cast<double>(value));
        }
    }
    result = sum;
    // A device adds in another order, so its partial sums may be larger than any seen here.
    const double scale = std::max(largest_sum, std::sqrt(squares));
    if (reference && std::isfinite(scale)) {
        data.allow("result", rounding_error<Item>(scale, count, whole));
    }
}

/// For a buffer whose values are each a sum of `terms` terms, which may cancel. `size(i)`, for `i`
/// below `count`, reaches the size of the largest of them.
template <class Item, class Wide>
void allow_for_terms(const HostData& data, const std::string& buffer, std::size_t terms,
                     std::size_t count, const auto& size) {
    if constexpr (!std::is_same_v<Item, Wide>) {
        std::mutex mutex;
        double largest = 0;
        split_among_cores(count, [&](std::size_t begin, std::size_t end) {
            double own = 0;
            for (std::size_t i = begin; i < end; ++i) {
                const double value = std::abs(size(i));
                if (value > own && std::isfinite(value)) own = value;
            }
            const std::scoped_lock lock(mutex);
            largest = std::max(largest, own);
        });
        data.allow(buffer, rounding_error<Item>(largest, terms, false));
    }
}

}  // namespace ktune
