#pragma once

#include <string>
#include <vector>

#include "tuner/plan/value.hpp"

namespace ktune {

/// A column of a table of Trials that is neither their time nor their status.
struct TableColumn {
    std::string heading;
    bool follows_time = false;  ///< It stands to the right of the time.
    std::vector<Value> cells;   ///< One for each row. An empty cell is the empty string.
};

/// Says of each column whether it holds a measurement rather than a param. `times_us` has each
/// row's time, or 0 where it failed. Only its heading can rule out a column that tells rows apart.
[[nodiscard]] std::vector<bool> find_measured_columns(const std::vector<TableColumn>& columns,
                                                      const std::vector<double>& times_us);

}  // namespace ktune
