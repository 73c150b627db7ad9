#pragma once

#include <optional>
#include <string>

#include "service/tuning/tuning.hpp"

namespace ktune::tuning {

/// Checks `winner` at a smaller and a larger awkward size. Returns why it may not serve other
/// sizes, or nothing if it may. The TrialWorker is left prepared for another Problem.
[[nodiscard]] std::optional<std::string> check_other_sizes(Tuning& tuning, const Config& winner);

}  // namespace ktune::tuning
