#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tuner/plan/lane.hpp"
#include "tuner/plan/type.hpp"

/// Compares values on the host. A DeviceComparer applies the same rule on a device.
namespace ktune {

/// What stands in memory that a kernel must write before it reads. There are two, so that a value
/// which happens to equal one is not taken for unwritten. As floats, the first is a NaN and the
/// second is finite, because `fmax` and comparisons pass over a NaN.
enum class Poison { first, second };

[[nodiscard]] std::uint64_t poison_bits(Poison poison, std::size_t lane_bytes);

/// When a value passes for the one that is wanted.
struct Tolerance {
    Type type;
    double atol = 0;
    double rtol = 0;
    bool same_bits = false;  ///< Nothing else passes, and poison is a value like any other.

    /// The wanted values have the first poison where the reference wrote nothing.
    bool holes = false;
    std::uint64_t poison = 0;  ///< What the buffer held before the run.
};

/// A value is one lane of an element.
struct Difference {
    std::int64_t failed = 0;  ///< Values that do not pass.
    std::int64_t holes = 0;   ///< Values that are unwritten, as wanted.
    std::int64_t first = 0;   ///< The first failed value's place, in lanes as memory has them.
    std::uint64_t got = 0;    ///< Its bits.
    std::uint64_t want = 0;
    double error = 0;  ///< The largest `abs(got - want)` among the values that pass.
};

[[nodiscard]] Difference compare_each(const Tolerance& tolerance, std::span<const std::byte> got,
                                      std::span<const std::byte> want);

/// Compares after both are sorted. Holes may stand anywhere. The sizes may differ, and then the
/// missing values count as unwritten.
[[nodiscard]] Difference compare_sorted(const Tolerance& tolerance, std::span<const std::byte> got,
                                        std::span<const std::byte> want);

/// Compares the sums, lane by lane, without holes. The sizes may differ. `got` and `want` of the
/// Difference have the type `sum_type`.
[[nodiscard]] Difference compare_sums(const Tolerance& tolerance, std::span<const std::byte> got,
                                      std::span<const std::byte> want);

/// Floats sum as doubles. Integers wrap as a kernel's do, in 32 bits or 64.
[[nodiscard]] Type sum_type(Type type);

/// The largest magnitude among the finite values, if there are any.
[[nodiscard]] std::optional<double> largest_value(const Type& type,
                                                  std::span<const std::byte> values);

}  // namespace ktune
