#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/rounding.hpp"

/// What the sparse built-ins ask of a matrix. Their kernels follow its indices untested, so their
/// references refuse a matrix whose indices lead outside it. These throw InputError.
namespace ktune {

/// Offsets start at 0, never fall, and end at or before the last of `entries`.
void require_offsets(std::string_view name, std::span<const std::int32_t> offsets,
                     std::size_t entries);

/// Each of `indices` is the place of one of `count` things, which `things` names.
void require_indices(std::string_view name, std::span<const std::int32_t> indices,
                     std::size_t count, std::string_view things);

/// How far the result `y` may be off, where `offsets` cut `values` into rows or patterns. Partial
/// sums may be far above a result that cancels, but seldom above a random walk.
template <class Item>
[[nodiscard]] double product_error(std::span<const std::int32_t> offsets,
                                   std::span<const Item> values, std::span<const Item> x,
                                   std::span<const Item> y) {
    const auto of_x = magnitude_of(x);
    const auto of_y = magnitude_of(y);
    const bool whole = of_x.whole && of_y.whole && magnitude_of(values).whole;
    double error = 0;
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
        const auto row = values.subspan(offsets[i], offsets[i + 1] - offsets[i]);
        double squares = 0;
        for (const double value : row) squares += std::isfinite(value) ? value * value : 0;
        const double scale = std::max(of_y.largest, std::sqrt(squares) * of_x.largest);
        error = std::max(error, rounding_error<Item>(scale, row.size(), whole));
    }
    return error;
}

}  // namespace ktune
