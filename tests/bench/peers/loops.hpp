#pragma once

#include "tests/bench/peers/workload.hpp"

namespace ktune {

/// A plain C++ loop on all of the host's cores, for `copy`, `reduce`, `dot` and `stencil`.
[[nodiscard]] std::vector<Contender> loop_contenders(const Workload& workload);

}  // namespace ktune
