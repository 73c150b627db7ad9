#pragma once

#include <optional>
#include <string>

#include "service/tuning/tuning.hpp"

namespace ktune::tuning {

struct SizeChecks {
    std::optional<std::string> exact_only;  ///< Why the winner may not serve other sizes.
    SizeRange range;
    std::optional<FailureElsewhere> failure;
};

/// Checks `winner` at smaller and larger awkward sizes. The TrialWorker is left prepared for
/// another Problem.
[[nodiscard]] SizeChecks check_other_sizes(Tuning& tuning, const Trial& winner);

}  // namespace ktune::tuning
