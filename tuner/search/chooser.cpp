#include "tuner/search/chooser.hpp"

#include <algorithm>
#include <utility>

namespace ktune {
namespace {

/// These bound the cost of an ask, however long the search runs.
constexpr std::size_t most_modelled = 256;
constexpr std::size_t most_between_fits = 64;

/// A new Config must pass the best score by this much, which keeps the search from crawling.
constexpr double worthwhile_gain = 0.05;

}  // namespace

Chooser::Chooser(const Space& space, std::vector<Guide> guides, const Findings& findings)
    : space_(space),
      findings_(findings),
      features_(space.params()),
      guides_(std::move(guides)),
      process_(features_.relevance(), guides_.size(), features_.slopes()),
      shortlist_(space, [this](const Point& point) { return row_of(point); }) {}

void Chooser::meet(const Point& point) {
    if (modelled_.size() < next_fit_ && std::ranges::find(modelled_, point) == modelled_.end()) {
        model(point);
    }
}

std::optional<Point> Chooser::choose(const std::unordered_set<Point, PointHash>& out,
                                     Random& random) {
    if (modelled_.size() >= next_fit_) {
        fit(out);
        renew_shortlist(random);
    }
    for (const Point& leader : new_leaders_) shortlist_.add_around(leader, 128, random);
    new_leaders_.clear();
    return shortlist_.most_promising(process_, process_.condition(scores()) + worthwhile_gain,
                                     findings_.build_times, [&](const Point& point) {
                                         return findings_.speeds.contains(point) ||
                                                out.contains(point);
                                     });
}

void Chooser::fit(const std::unordered_set<Point, PointHash>& out) {
    modelled_.clear();
    std::vector<Row> rows;
    for (RankedPoint& entry : thinned(findings_.ranking, most_modelled)) {
        rows.push_back(row_of(entry.point));
        modelled_.push_back(std::move(entry.point));
    }
    process_.fit(rows, scores(), 4);
    for (const Point& point : out) {
        if (modelled_.size() < rows.size() + most_between_fits) model(point);
    }
    next_fit_ = modelled_.size() + std::min(rows.size() / 4 + 1, most_between_fits);
}

void Chooser::renew_shortlist(Random& random) {
    const std::vector<Point> promising = shortlist_.restart(64);
    for (std::size_t i = 0; i < promising.size(); ++i) {
        shortlist_.add(promising[i]);
        if (i < 4) shortlist_.add_around(promising[i], 0, random);
    }
    const Ranking& ranking = findings_.ranking;
    for (std::size_t i = 0; i < std::min<std::size_t>(8, ranking.size()); ++i) {
        shortlist_.add_around(ranking[i].point, 256 / (i + 1), random);
    }
    new_leaders_.clear();
    for (const Guide& guide : guides_) {
        for (const Point& leader : guide.leaders()) shortlist_.add(leader);
    }
    for (int i = 0; i < 1024; ++i) {
        if (const auto point = space_.sample(random)) shortlist_.add(*point);
    }
}

void Chooser::model(const Point& point) {
    modelled_.push_back(point);
    process_.add(row_of(point));
}

Row Chooser::row_of(const Point& point) const {
    Row row = features_.of(point);
    for (const Guide& guide : guides_) row.push_back(guide.hint(point));
    return row;
}

Scores Chooser::scores() const {
    Scores scores(modelled_.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
        const auto told = findings_.speeds.find(modelled_[i]);
        if (told != findings_.speeds.end()) scores[i] = score_in(findings_.ranking, told->second);
    }
    return scores;
}

}  // namespace ktune
