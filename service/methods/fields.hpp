#pragma once

#include <vector>

#include "service/answers/request_fields.hpp"
#include "tuner/search/strategy.hpp"

/// Fields that several methods read or write.
namespace ktune::service {

/// `strategy`, `seed` and `budget`.
[[nodiscard]] SearchOptions read_search(const RequestFields& params);

[[nodiscard]] Json params_json(const std::vector<Param>& params);

}  // namespace ktune::service
