#pragma once

#include <vector>

#include "service/methods/params.hpp"
#include "tuner/search/strategy.hpp"

/// Fields that several methods read or write.
namespace ktune::service {

/// `strategy`, `seed` and `budget`.
[[nodiscard]] SearchOptions read_search(const Params& params);

[[nodiscard]] Json params_json(const std::vector<Param>& params);

}  // namespace ktune::service
