#include "tuner/search/point_strategy.hpp"

#include <algorithm>

#include "tuner/search/ranking.hpp"

namespace ktune {

PointStrategy::PointStrategy(const Space& space, const SearchOptions& options)
    : space_(space), random_(options.seed) {
    if (auto point = space.find(space.default_config())) opening_.push_back(std::move(*point));
    for (const Config& config : options.first) {
        if (auto point = space.find(config)) opening_.push_back(std::move(*point));
    }
}

std::optional<Config> PointStrategy::ask() {
    while (!opening_.empty() && taken(opening_.front())) opening_.pop_front();
    const auto point = opening_.empty() ? choose() : opening_.front();
    if (!point) return std::nullopt;
    out_.insert(*point);
    return space_.config(*point);
}

void PointStrategy::tell(const Trial& trial) {
    const auto point = space_.find(trial.config);
    if (!point || !told_.insert(*point).second) return;
    out_.erase(*point);
    const double speed = speed_of(trial);
    if (speed > 1.01 * speed_at_gain_) {
        speed_at_gain_ = speed;
        told_at_gain_ = told_.size();
    }
    learn(*point, speed);
}

bool PointStrategy::stalled(std::size_t patience) const {
    return since_gain() >= std::max(patience, told_at_gain_);
}

std::optional<Point> PointStrategy::draw() {
    if (!space_.listed()) {
        // A sampled Space counts as spent when this many samples in a row bring nothing new.
        for (int attempt = 0; attempt < 5000; ++attempt) {
            auto point = space_.sample(random_);
            if (!point || !taken(*point)) return point;
        }
        return std::nullopt;
    }
    const auto size = static_cast<std::uint64_t>(space_.size());
    while (drawn_ < size) {
        const std::uint64_t place = drawn_ + random_.below(size - drawn_);
        std::uint64_t& next = moved_.try_emplace(drawn_, drawn_).first->second;
        std::swap(next, moved_.try_emplace(place, place).first->second);
        Point point = space_.at(next);
        moved_.erase(drawn_++);
        if (!taken(point)) return point;
    }
    return std::nullopt;
}

}  // namespace ktune
