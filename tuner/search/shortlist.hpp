#pragma once

#include <functional>
#include <optional>
#include <unordered_set>

#include "tuner/search/build_times.hpp"
#include "tuner/search/gaussian_process.hpp"
#include "tuner/space/space.hpp"

namespace ktune {

/// The Points that the model weighs until its next fit: a few thousand, however large the Space.
class Shortlist {
public:
    Shortlist(const Space& space, std::function<Row(const Point&)> row_of)
        : space_(space), row_of_(std::move(row_of)) {}

    /// Adds a Point that the Space allows, unless it is there already.
    void add(const Point& point);

    /// Adds the allowed Points one change from `centre`, and tries `leaps` that are two or three.
    void add_around(const Point& centre, std::size_t leaps, Random& random);

    /// Empties the list, and returns the `count` Points that promised most when last weighed.
    std::vector<Point> restart(std::size_t count);

    /// The Point, of those not `taken`, that is expected to pass the score `goal` by most for what
    /// it costs.
    [[nodiscard]] std::optional<Point> most_promising(
        const GaussianProcess& process, double goal, const BuildTimes& build_times,
        const std::function<bool(const Point&)>& taken);

private:
    struct Entry {
        Point point;
        float promise = 0;
        bool taken = false;
    };

    void append(const Point& point);

    Space space_;
    std::function<Row(const Point&)> row_of_;
    std::vector<Entry> entries_;
    std::vector<GaussianProcess::Batch> batches_;
    std::unordered_set<std::uint64_t> offered_;  ///< Hashes, also of Points that were not allowed.
};

}  // namespace ktune
