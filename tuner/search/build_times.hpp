#pragma once

#include <deque>
#include <vector>

#include "tuner/space/domain.hpp"

namespace ktune {

/// Predicts what a Point costs to try, from the builds so far. Each value of each param has a
/// factor, since unrolled loops and tiles multiply the code that a compiler must work through.
class BuildTimes {
public:
    explicit BuildTimes(const std::vector<Param>& params);

    void add(const Point& point, double build_s);

    /// As a ratio to the usual cost: 1 while nothing is known.
    [[nodiscard]] float cost(const Point& point) const;

private:
    struct Build {
        Point point;
        double log_cost;
    };

    std::deque<Build> builds_;
    std::vector<std::vector<float>> factors_;  ///< By param and value.
};

}  // namespace ktune
