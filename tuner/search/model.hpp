#pragma once

#include "tuner/search/strategy.hpp"

namespace ktune {

/// The `model` strategy, which docs/search.md explains.
[[nodiscard]] std::unique_ptr<Strategy> make_model(const Space& space,
                                                   const SearchOptions& options);

}  // namespace ktune
