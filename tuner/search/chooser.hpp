#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tuner/search/guide.hpp"
#include "tuner/search/shortlist.hpp"

namespace ktune {

/// What a search has found out so far.
struct Findings {
    Ranking ranking;
    std::unordered_map<Point, double, PointHash> speeds;
    BuildTimes build_times;
};

/// One model of a search's Trials, with or without Guides, and the Points that it weighs.
class Chooser {
public:
    /// `findings` must outlive it.
    Chooser(const Space& space, std::vector<Guide> guides, const Findings& findings);
    Chooser(const Chooser&) = delete;
    Chooser& operator=(const Chooser&) = delete;

    [[nodiscard]] const std::vector<Guide>& guides() const { return guides_; }

    /// Takes in a Point that has gone out or was told. Until it is told, it is modelled as if it
    /// had turned out as predicted, so that the next choice looks elsewhere.
    void meet(const Point& point);

    /// A Point that has just turned out to be among the best.
    void meet_leader(const Point& point) { new_leaders_.push_back(point); }

    /// The Point that promises most, of those that are neither told nor `out`, if it knows one.
    [[nodiscard]] std::optional<Point> choose(const std::unordered_set<Point, PointHash>& out,
                                              Random& random);

private:
    void fit(const std::unordered_set<Point, PointHash>& out);
    void renew_shortlist(Random& random);
    void model(const Point& point);
    [[nodiscard]] Row row_of(const Point& point) const;
    [[nodiscard]] Scores scores() const;

    Space space_;
    const Findings& findings_;
    Features features_;
    std::vector<Guide> guides_;
    GaussianProcess process_;
    Shortlist shortlist_;

    std::vector<Point> new_leaders_;  ///< Their neighbours are not yet on the shortlist.
    std::vector<Point> modelled_;     ///< The Points of the process's Rows.
    std::size_t next_fit_ = 0;        ///< In `modelled_` Points.
};

}  // namespace ktune
