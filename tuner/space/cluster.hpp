#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tuner/base/random.hpp"
#include "tuner/space/domain.hpp"

namespace ktune {

/// Params that rules tie together, and the combinations of them that are allowed. A Space is the
/// product of its Clusters. Each function reads and writes only the Cluster's places of a Point.
///
/// The params are bound one by one, and a rule is tested as soon as it has all of its own. If that
/// tree is small enough its live branches are listed; otherwise it is sampled.
class Cluster {
public:
    /// `allowed` is a Point that the rules allow.
    Cluster(const Domain& domain, std::vector<Rule> rules, std::vector<std::size_t> params,
            const Point& allowed, const Checkpoint& checkpoint);

    /// All of the Domain's params, with just these combinations.
    Cluster(const Domain& domain, std::vector<Point> points);

    [[nodiscard]] bool listed() const { return anchors_.empty(); }

    /// Exact if listed, else an estimate.
    [[nodiscard]] double size() const { return size_; }

    [[nodiscard]] bool allows(const Point& point) const;
    void sample(Random& random, Point& point) const;

    /// A listed Cluster numbers its combinations from 0.
    [[nodiscard]] std::optional<std::uint64_t> rank(const Point& point) const;
    void unrank(std::uint64_t rank, Point& point) const;

private:
    struct Level {
        std::size_t param;
        std::uint32_t values;
        std::vector<Rule> rules;           ///< Those that this param completes.
        std::vector<std::uint64_t> nodes;  ///< parent * values + value, ascending

        [[nodiscard]] bool allows(const Point& point) const;
    };

    struct Estimate {
        double size = 0;
        double nodes = 0;  ///< That listing would visit.
        double hits = 0;   ///< The share of descents that reach a leaf.
    };

    double descend(Random& random, Point& point, double& nodes) const;
    [[nodiscard]] Estimate estimate(Point point, const Checkpoint& checkpoint) const;
    bool list(std::size_t depth, std::size_t& changed, Point& point, std::int64_t& effort,
              const Checkpoint& checkpoint);
    void append(std::size_t changed, const Point& point);
    void wander(Random& random, Point& point, std::size_t steps) const;

    std::vector<Level> levels_;
    std::vector<Point> anchors_;  ///< Allowed Points, spread out, from which samples wander.
    bool sparse_ = false;         ///< Most descents meet a dead end.
    double size_ = 0;
};

/// Splits the Domain's params into Clusters. `allowed` is a Point that the rules allow.
[[nodiscard]] std::vector<Cluster> make_clusters(const Domain& domain, const Point& allowed,
                                                 const Checkpoint& checkpoint);

}  // namespace ktune
