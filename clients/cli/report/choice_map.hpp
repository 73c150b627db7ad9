#pragma once

#include <functional>

#include "service/protocol/messages.hpp"

namespace ktune::cli {

/// Gives the Answer for a Problem on a device, or null if the Problem is refused.
using AskAnswer = std::function<Json(const Json& problem, const Json& device)>;

/// What is served between the tuned sizes of one kernel, whose rows of `list` are `answers`. There
/// is a map for each device and set of choices with three sizes or more. It has the `kernel`,
/// `device`, `sizes` and `problem` of one of them, up to three `axes` (each `name` and `values`),
/// `served` (each `config` and `is_default`) and `cells`: places in `served`, or null, with the
/// last axis changing fastest.
[[nodiscard]] Json choice_maps(const Json& answers, const AskAnswer& ask);

}  // namespace ktune::cli
