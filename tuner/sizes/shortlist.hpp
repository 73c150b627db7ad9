#pragma once

#include <vector>

#include "tuner/sizes/size_ranking.hpp"

namespace ktune {

/// The model of `all` with only as many candidates as a look-up has time to weigh: those that
/// together come closest to the best of all at `problems`.
[[nodiscard]] SizeModel shortlisted(const SizeRanking& all, const std::vector<Problem>& problems);

}  // namespace ktune
