#pragma once

#include <vector>

#include "service/params.hpp"
#include "tuner/search/strategy.hpp"

/// Fields that several methods read or write.
namespace ktune::service {

/// `strategy`, `seed` and `budget`.
[[nodiscard]] SearchOptions read_search(const Params& params);

[[nodiscard]] Json params_json(const std::vector<Param>& params);

/// A whole number, unless it is too large for one.
[[nodiscard]] Json space_size_json(double size);

}  // namespace ktune::service
