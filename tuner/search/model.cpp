#include "tuner/search/model.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/search/chooser.hpp"
#include "tuner/search/point_strategy.hpp"

namespace ktune {
namespace {

/// Configs that go out before the model chooses: at random, or the Histories' leaders.
constexpr std::size_t opening = 5;
constexpr std::size_t most_guides = 4;

/// After this many Trials without a gain, the Histories have led as far as they can.
constexpr std::size_t guides_patience = 10;

std::vector<Guide> make_guides(const Space& space, const std::vector<History>& histories) {
    std::vector<Guide> guides;
    for (const History& history : histories) {
        if (guides.size() == most_guides) break;
        Guide guide(space, history);
        if (!guide.leaders().empty()) guides.push_back(std::move(guide));
    }
    return guides;
}

class ModelStrategy final : public PointStrategy {
public:
    ModelStrategy(const Space& space, const SearchOptions& options)
        : PointStrategy(space, options),
          findings_{.build_times = BuildTimes(space.params())},
          cold_(space, {}, findings_),
          warm_(space, make_guides(space, options.histories), findings_) {}

    void tell_build(const Config& config, double build_s) override {
        if (const auto point = space_.find(config)) findings_.build_times.add(*point, build_s);
    }

    [[nodiscard]] bool converged() const override {
        // The estimate of a sampled Space may be far too low.
        const double size = space_.listed() ? space_.size() : std::max(space_.size(), 1e6);
        return stalled(static_cast<std::size_t>(8 * std::log2(size + 2)));
    }

private:
    std::optional<Point> choose() override {
        const Ranking& ranking = findings_.ranking;
        const bool ready = ranking.size() + out().size() >= opening && ranking.size() >= 3 &&
                           ranking.front().speed > ranking.back().speed;
        if (!ready) return open();

        auto point = whose_turn().choose(out(), random_);
        if (!point) return draw();
        for (Chooser* chooser : {&cold_, &warm_}) chooser->meet(*point);
        return point;
    }

    /// A History that explains most of the Trials makes its model too sure of the rest, so once the
    /// gains stop, a model that knows no History takes turns with it.
    Chooser& whose_turn() {
        if (warm_.guides().empty()) return cold_;
        if (since_gain() < guides_patience) return warm_;
        return ++turns_ % 2 == 0 ? warm_ : cold_;
    }

    void learn(const Point& point, double speed) override {
        findings_.speeds[point] = speed;
        Ranking& ranking = findings_.ranking;
        const auto place =
            std::ranges::upper_bound(ranking, speed, std::greater(), &RankedPoint::speed);
        for (Chooser* chooser : {&cold_, &warm_}) {
            if (place - ranking.begin() < 3) chooser->meet_leader(point);
            chooser->meet(point);
        }
        ranking.insert(place, {point, speed});
    }

    /// Gives the Histories' leaders in turn, and a random Point once several have been of no use.
    std::optional<Point> open() {
        for (std::size_t rank = 0; findings_.ranking.size() < opening; ++rank) {
            bool left = false;
            for (const Guide& guide : warm_.guides()) {
                if (rank >= guide.leaders().size()) continue;
                if (!taken(guide.leaders()[rank])) return guide.leaders()[rank];
                left = true;
            }
            if (!left) break;
        }
        return draw();
    }

    Findings findings_;
    Chooser cold_;
    Chooser warm_;
    std::size_t turns_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_model(const Space& space, const SearchOptions& options) {
    return std::make_unique<ModelStrategy>(space, options);
}

}  // namespace ktune
