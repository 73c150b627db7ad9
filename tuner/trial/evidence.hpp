#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "tuner/spec/fixture.hpp"
#include "tuner/trial/comparison.hpp"

namespace ktune {

/// Compares as `mode` says, on the host.
[[nodiscard]] Difference compare_as(Check::Compare mode, const Tolerance& tolerance,
                                    std::span<const std::byte> got,
                                    std::span<const std::byte> want);

/// `y[7] is 2.5, expected 3 (12 values differ)`. With `digits`, the numbers are rounded to those.
[[nodiscard]] std::string describe_difference(const Buffer& buffer, const Check& check,
                                              const Tolerance& tolerance,
                                              const Difference& difference, int digits = 0);

/// How the values that a run left in the buffer `name` fail `check`. Empty if they pass.
[[nodiscard]] std::string find_fault(const std::string& name, const Type& type, const Check& check,
                                     std::span<const std::byte> got,
                                     std::span<const std::byte> want);

}  // namespace ktune
