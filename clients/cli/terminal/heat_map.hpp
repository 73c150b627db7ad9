#pragma once

#include <string>
#include <vector>

#include "tuner/space/domain.hpp"

namespace ktune::cli {

/// The Config that is served, and the word that stands in its cell.
struct MarkedConfig {
    Config config;
    std::string word;  ///< At most four letters. With none, no cell is marked.
};

/// Prints, for each pair of values of two params, the least time of any Trial that has them, as a
/// multiple of the least time of all. A `columns` with no name makes a map of `rows` alone.
void print_heat_map(const std::vector<Trial>& trials, const Param& rows, const Param& columns,
                    const MarkedConfig& served);

}  // namespace ktune::cli
