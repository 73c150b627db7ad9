#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// The Plan as clients get it. Its `sizes`, and the `factors` of the buffers that a caller binds,
/// let a client work out the sizes from the arrays that it is given.
[[nodiscard]] nlohmann::json sized_plan(const Spec& spec, const Problem& problem,
                                        const Device& device, const Config& config);

}  // namespace ktune
