#pragma once

#include <map>
#include <vector>

#include "tuner/sizes/size_ranking.hpp"

namespace ktune {

/// For each Config that is the default at some sizes, the share of the sizes at which it is.
using DefaultShares = std::map<Config, double>;

/// The model of `all` with only as many candidates as a look-up has time to weigh: those that
/// together come closest to the best of all at `problems`. The commonest other `defaults` are kept
/// in reserve.
[[nodiscard]] SizeModel shortlisted(const SizeRanking& all, const std::vector<Problem>& problems,
                                    const DefaultShares& defaults);

}  // namespace ktune
