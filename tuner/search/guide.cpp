#include "tuner/search/guide.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace ktune {
namespace {

constexpr std::size_t most_guide_leaders = 256;
constexpr std::size_t most_guide_rows = 128;

/// The place of `value` among `values`, or else of the closest number.
std::optional<std::uint32_t> closest_place(const std::vector<Value>& values, const Value& value) {
    const auto same = std::ranges::find(values, value);
    if (same != values.end()) return same - values.begin();
    if (value.is_string() || std::ranges::any_of(values, &Value::is_string)) return std::nullopt;
    const auto apart = [&](const Value& other) {
        return std::abs(other.number() - value.number());
    };
    return std::ranges::min_element(values, {}, apart) - values.begin();
}

/// The History as Points, each once. Where several Trials fall on one Point, one with its very
/// values counts before the rest, and then the fastest.
Ranking rank_history(const std::vector<Param>& params, const Point& fallback,
                     const History& history) {
    Ranking exact;
    Ranking close;
    for (const Trial& trial : history) {
        Point point = fallback;
        bool placed = true;
        bool same = true;
        for (std::size_t i = 0; i < params.size() && placed; ++i) {
            const auto found = trial.config.find(params[i].name);
            if (found == trial.config.end()) continue;
            const auto place = closest_place(params[i].values, found->second);
            placed = place.has_value();
            point[i] = place.value_or(0);
            same = same && params[i].values[point[i]] == found->second;
        }
        if (placed) (same ? exact : close).push_back({std::move(point), speed_of(trial)});
    }

    Ranking ranking;
    std::unordered_set<Point, PointHash> seen;
    for (Ranking* part : {&exact, &close}) {
        std::ranges::stable_sort(*part, std::greater(), &RankedPoint::speed);
        for (RankedPoint& entry : *part) {
            if (seen.insert(entry.point).second) ranking.push_back(std::move(entry));
        }
    }
    std::ranges::stable_sort(ranking, std::greater(), &RankedPoint::speed);
    return ranking;
}

}  // namespace

Guide::Guide(const Space& space, const History& history)
    : features_(space.params()), process_(features_.relevance(), 0) {
    const Config default_config = space.default_config();
    for (const Param& param : space.params()) {
        const auto names = [&](const Trial& trial) { return trial.config.contains(param.name); };
        if (std::ranges::none_of(history, names)) unknown_params_.push_back(default_.size());
        default_.push_back(closest_place(param.values, default_config.at(param.name)).value());
    }
    if (unknown_params_.size() == default_.size()) return;

    const Ranking ranking = rank_history(space.params(), default_, history);
    for (const auto& [point, speed] : ranking) {
        scores_[point] = score_in(ranking, speed);
        if (speed > 0 && leaders_.size() < most_guide_leaders && space.allows(point)) {
            leaders_.push_back(point);
        }
    }
    if (leaders_.empty()) return;

    std::vector<Row> rows;
    Scores scores;
    for (const RankedPoint& entry : thinned(ranking, most_guide_rows)) {
        rows.push_back(features_.of(entry.point));
        scores.emplace_back(scores_.at(entry.point));
    }
    process_.fit(rows, scores, 6);
}

float Guide::hint(Point point) const {
    for (const auto param : unknown_params_) point[param] = default_[param];
    const auto found = scores_.find(point);
    const double score =
        found != scores_.end() ? found->second : process_.mean(features_.of(point));
    return static_cast<float>(score - 0.5);
}

}  // namespace ktune
