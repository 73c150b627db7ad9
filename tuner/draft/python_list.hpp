#pragma once

#include <string_view>
#include <vector>

#include "tuner/plan/value.hpp"

namespace ktune {

/// The values of the Python that T1 files write lists in: `[1, 2]`, `range(..)`, `list(..)`,
/// `[2**i for i in .. if ..]` and sums of these. Nothing is run. Throws InputError for other
/// Python.
[[nodiscard]] std::vector<Value> python_list(std::string_view text);

}  // namespace ktune
