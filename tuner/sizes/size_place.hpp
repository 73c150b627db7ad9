#pragma once

#include <span>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// log2 of each size, in the order of their names. A size of 0 counts as half of 1.
[[nodiscard]] std::vector<double> size_logs(const Spec* spec, const Problem& problem);

/// The sum of `abs(log2(ratio))`.
[[nodiscard]] double size_distance(std::span<const double> a, std::span<const double> b);

}  // namespace ktune
