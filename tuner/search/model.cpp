#include "tuner/search/model.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/search/guide.hpp"
#include "tuner/search/point_strategy.hpp"
#include "tuner/search/shortlist.hpp"

namespace ktune {
namespace {

/// Configs that go out before the model chooses: at random, or the Histories' leaders.
constexpr std::size_t cold_opening = 6;
constexpr std::size_t warm_opening = 5;
constexpr std::size_t most_guides = 4;

/// These bound the cost of an ask, however long the search runs.
constexpr std::size_t most_modelled = 256;
constexpr std::size_t most_between_fits = 64;

/// A new Config must pass the best score by this much, which keeps the search from crawling.
constexpr double worthwhile_gain = 0.05;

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
          features_(space.params()),
          guides_(make_guides(space, options.histories)),
          process_(features_.relevance(), guides_.size()),
          shortlist_(space, [this](const Point& point) { return row_of(point); }),
          build_times_(space.params()) {}

    void tell_build(const Config& config, double build_s) override {
        if (const auto point = space_.find(config)) build_times_.add(*point, build_s);
    }

    [[nodiscard]] bool converged() const override {
        // The estimate of a sampled Space may be far too low.
        const double size = space_.listed() ? space_.size() : std::max(space_.size(), 1e6);
        return stalled(static_cast<std::size_t>(8 * std::log2(size + 2)));
    }

private:
    std::optional<Point> choose() override {
        const std::size_t opening = guides_.empty() ? cold_opening : warm_opening;
        const bool ready = ranking_.size() + out().size() >= opening && ranking_.size() >= 3 &&
                           ranking_.front().speed > ranking_.back().speed;
        if (!ready) return open();

        if (modelled_.size() >= next_fit_) fit();
        for (const Point& leader : new_leaders_) shortlist_.add_around(leader, 128, random_);
        new_leaders_.clear();
        auto point = shortlist_.most_promising(
            process_, process_.condition(scores()) + worthwhile_gain, build_times_,
            [this](const Point& other) { return taken(other); });
        if (!point) return draw();
        // The Point is modelled as if it had turned out as predicted, so that the next ask looks
        // elsewhere.
        model(*point);
        return point;
    }

    void learn(const Point& point, double speed) override {
        speeds_[point] = speed;
        const auto place =
            std::ranges::upper_bound(ranking_, speed, std::greater(), &RankedPoint::speed);
        if (place - ranking_.begin() < 3) new_leaders_.push_back(point);
        ranking_.insert(place, {point, speed});
        if (modelled_.size() < next_fit_ &&
            std::ranges::find(modelled_, point) == modelled_.end()) {
            model(point);
        }
    }

    /// Gives the Histories' leaders in turn, and a random Point once several have been of no use.
    std::optional<Point> open() {
        for (std::size_t rank = 0; ranking_.size() < warm_opening; ++rank) {
            bool left = false;
            for (const Guide& guide : guides_) {
                if (rank >= guide.leaders().size()) continue;
                if (!taken(guide.leaders()[rank])) return guide.leaders()[rank];
                left = true;
            }
            if (!left) break;
        }
        return draw();
    }

    void fit() {
        modelled_.clear();
        std::vector<Row> rows;
        for (RankedPoint& entry : thinned(ranking_, most_modelled)) {
            rows.push_back(row_of(entry.point));
            modelled_.push_back(std::move(entry.point));
        }
        process_.fit(rows, scores(), 4);
        for (const Point& point : out()) {
            if (modelled_.size() < rows.size() + most_between_fits) model(point);
        }
        next_fit_ = modelled_.size() + std::min(modelled_.size() / 4 + 1, most_between_fits);
        renew_shortlist();
    }

    void renew_shortlist() {
        const std::vector<Point> promising = shortlist_.restart(64);
        for (std::size_t i = 0; i < promising.size(); ++i) {
            shortlist_.add(promising[i]);
            if (i < 4) shortlist_.add_around(promising[i], 0, random_);
        }
        for (std::size_t i = 0; i < std::min<std::size_t>(8, ranking_.size()); ++i) {
            shortlist_.add_around(ranking_[i].point, 256 / (i + 1), random_);
        }
        new_leaders_.clear();
        for (const Guide& guide : guides_) {
            for (const Point& leader : guide.leaders()) shortlist_.add(leader);
        }
        for (int i = 0; i < 1024; ++i) {
            if (const auto point = space_.sample(random_)) shortlist_.add(*point);
        }
    }

    void model(const Point& point) {
        modelled_.push_back(point);
        process_.add(row_of(point));
    }

    [[nodiscard]] Row row_of(const Point& point) const {
        Row row = features_.of(point);
        for (const Guide& guide : guides_) row.push_back(guide.hint(point));
        return row;
    }

    [[nodiscard]] Scores scores() const {
        Scores scores(modelled_.size());
        for (std::size_t i = 0; i < scores.size(); ++i) {
            const auto told = speeds_.find(modelled_[i]);
            if (told != speeds_.end()) scores[i] = score_in(ranking_, told->second);
        }
        return scores;
    }

    Features features_;
    std::vector<Guide> guides_;
    GaussianProcess process_;
    Shortlist shortlist_;
    BuildTimes build_times_;

    Ranking ranking_;
    std::unordered_map<Point, double, PointHash> speeds_;
    std::vector<Point> new_leaders_;  ///< Their neighbours are not yet on the shortlist.
    std::vector<Point> modelled_;     ///< The Points of the process's Rows.
    std::size_t next_fit_ = 0;        ///< In `modelled_` Points.
};

}  // namespace

std::unique_ptr<Strategy> make_model(const Space& space, const SearchOptions& options) {
    return std::make_unique<ModelStrategy>(space, options);
}

}  // namespace ktune
