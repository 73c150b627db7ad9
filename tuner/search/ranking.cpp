#include "tuner/search/ranking.hpp"

#include <algorithm>
#include <cmath>

namespace ktune {

double speed_of(const Trial& trial) {
    if (trial.status != Status::ok || std::isnan(trial.time_us)) return 0;
    // A coarse clock may give a time of 0.
    return 1 / std::max(trial.time_us, 1e-9);
}

double score_in(const Ranking& ranking, double speed) {
    const auto first =
        std::ranges::lower_bound(ranking, speed, std::greater(), &RankedPoint::speed);
    const auto last = std::ranges::upper_bound(ranking, speed, std::greater(), &RankedPoint::speed);
    const auto ahead = static_cast<double>(first - ranking.begin());
    const auto level = static_cast<double>(last - first);
    return std::sqrt(-std::log((ahead + level / 2) / static_cast<double>(ranking.size()))) / 2;
}

Ranking thinned(const Ranking& ranking, std::size_t count) {
    if (ranking.size() <= count) return ranking;
    const std::size_t half = count / 2;
    Ranking kept(ranking.begin(), ranking.begin() + half);
    for (std::size_t i = 0; i < half; ++i) {
        kept.push_back(ranking[half + i * (ranking.size() - half) / half]);
    }
    return kept;
}

}  // namespace ktune
