#pragma once

#include <vector>

#include "tuner/space/domain.hpp"

namespace ktune {

struct RankedPoint {
    Point point;
    double speed;  ///< One over the time, and 0 for a failure.
};

/// The fastest first.
using Ranking = std::vector<RankedPoint>;

/// One over the Trial's time, and 0 for a failure.
[[nodiscard]] double speed_of(const Trial& trial);

/// What the model predicts in place of a speed that is in `ranking`: about 0 for the last and 1
/// for the first of 30. Going by rank, it is alike for all kernels and devices, takes in failures
/// and outliers, and spreads out the leaders.
[[nodiscard]] double score_in(const Ranking& ranking, double speed);

/// At most `count` entries: half of them the leaders, and half spread evenly over the rest.
[[nodiscard]] Ranking thinned(const Ranking& ranking, std::size_t count);

}  // namespace ktune
