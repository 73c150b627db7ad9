#pragma once

#include <unordered_map>

#include "tuner/search/features.hpp"
#include "tuner/search/ranking.hpp"
#include "tuner/search/strategy.hpp"

namespace ktune {

/// What one History says about a Space. The History may cover any part of it, and may have other
/// params and values: a param that only one of the two has is ignored, and a number that the Space
/// lacks stands for the closest one.
class Guide {
public:
    Guide(const Space& space, const History& history);

    /// The History's fastest Points that the Space allows, in order. None if it is of no use.
    [[nodiscard]] const std::vector<Point>& leaders() const { return leaders_; }

    /// The Point's score in the History: measured there, or else predicted. Centred near 0.
    [[nodiscard]] float hint(Point point) const;

private:
    Features features_;
    Point default_;
    std::vector<std::size_t> unknown_params_;  ///< The History's Points have the default there.
    std::unordered_map<Point, double, PointHash> scores_;
    std::vector<Point> leaders_;
    GaussianProcess process_;
};

}  // namespace ktune
