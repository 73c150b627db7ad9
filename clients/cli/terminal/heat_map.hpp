#pragma once

#include <vector>

#include "tuner/space/domain.hpp"

namespace ktune::cli {

/// Prints, for each pair of values of two params, the least time of any Trial that has them, as a
/// multiple of the least time of all. A `columns` with no name makes a map of `rows` alone.
void print_heat_map(const std::vector<Trial>& trials, const Param& rows, const Param& columns);

}  // namespace ktune::cli
