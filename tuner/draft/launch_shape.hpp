#pragma once

#include <string>
#include <vector>

#include "tuner/draft/grid.hpp"
#include "tuner/draft/toml_writer.hpp"

namespace ktune {

/// Writes the work-items and the groups of a complete grid, and gives the constraints they need.
[[nodiscard]] std::vector<std::string> write_shape(const Grid& grid, bool driver_may_group,
                                                   TomlWriter& launch);

}  // namespace ktune
