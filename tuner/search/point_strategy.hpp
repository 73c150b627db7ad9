#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "tuner/search/strategy.hpp"

namespace ktune {

/// What all strategies share: the default and `first` go out first, nothing goes out twice, and
/// each Trial in the Space is learned once.
class PointStrategy : public Strategy {
public:
    PointStrategy(const Space& space, const SearchOptions& options);

    [[nodiscard]] std::optional<Config> ask() final;
    void tell(const Trial& trial) final;

protected:
    /// A Point that is not taken, or nothing once the Space is spent.
    virtual std::optional<Point> choose() { return draw(); }

    /// `speed` is one over the time, and 0 for a failure.
    virtual void learn(const Point& /*point*/, double /*speed*/) {}

    /// A random Point that is not taken, or nothing once the Space is spent.
    std::optional<Point> draw();

    [[nodiscard]] bool taken(const Point& point) const {
        return told_.contains(point) || out_.contains(point);
    }

    /// Handed out and not yet told.
    [[nodiscard]] const std::unordered_set<Point, PointHash>& out() const { return out_; }

    /// The Trials that came after the last gain of 1 %.
    [[nodiscard]] std::size_t since_gain() const { return told_.size() - told_at_gain_; }

    /// Whether at least `patience` Trials, and half of all, came after the last gain.
    [[nodiscard]] bool stalled(std::size_t patience) const;

    const Space space_;
    Random random_;

private:
    std::deque<Point> opening_;
    std::unordered_set<Point, PointHash> told_;
    std::unordered_set<Point, PointHash> out_;

    // A Fisher-Yates shuffle of a listed Space's numbers that stores only those it has moved.
    std::uint64_t drawn_ = 0;
    std::unordered_map<std::uint64_t, std::uint64_t> moved_;

    double speed_at_gain_ = 0;
    std::size_t told_at_gain_ = 0;
};

}  // namespace ktune
