#include "tuner/search/shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ktune {
namespace {

/// The mean of max(x, 0) for a normal x.
float expected_excess(float mean, float deviation) {
    const float z = mean / deviation;
    // Far out in the tail the formula cancels to noise, and only the order matters.
    if (z < -5) return 1e-9F / -z;
    constexpr float root_two = std::numbers::sqrt2_v<float>;
    const float density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi_v<float> / root_two;
    return mean * std::erfc(-z / root_two) / 2 + deviation * density;
}

}  // namespace

void Shortlist::add(const Point& point) {
    if (offered_.insert(PointHash()(point)).second) append(point);
}

void Shortlist::append(const Point& point) {
    GaussianProcess::append_row(batches_, entries_.size(), row_of_(point));
    entries_.push_back({point});
}

void Shortlist::add_around(const Point& centre, std::size_t leaps, Random& random) {
    Point point;
    const auto offer = [&] {
        if (offered_.insert(PointHash()(point)).second && space_.allows(point)) append(point);
    };
    for (std::size_t param = 0; param < centre.size(); ++param) {
        point = centre;
        const std::size_t values = space_.params()[param].values.size();
        // Every value nearby, and ever fewer of those far off.
        for (std::size_t step = 1; step < values; step += step < 32 ? 1 : step / 2) {
            for (const std::size_t place : {centre[param] + step, centre[param] - step}) {
                point[param] = static_cast<std::uint32_t>(place);
                if (place < values) offer();
            }
        }
    }
    for (std::size_t leap = 0; leap < leaps; ++leap) {
        point = centre;
        for (std::size_t change = 0; change < 2 + leap % 2; ++change) {
            const std::size_t param = random.below(centre.size());
            point[param] = random.below(space_.params()[param].values.size());
        }
        offer();
    }
}

std::vector<Point> Shortlist::restart(std::size_t count) {
    std::erase_if(entries_, [](const Entry& entry) { return entry.taken; });
    std::vector<Point> best(std::min(count, entries_.size()));
    std::ranges::partial_sort(entries_, entries_.begin() + best.size(), std::greater(),
                              &Entry::promise);
    for (std::size_t i = 0; i < best.size(); ++i) best[i] = std::move(entries_[i].point);
    entries_.clear();
    batches_.clear();
    offered_.clear();
    return best;
}

std::optional<Point> Shortlist::most_promising(const GaussianProcess& process, double goal,
                                               const BuildTimes& build_times,
                                               const std::function<bool(const Point&)>& taken) {
    const Entry* best = nullptr;
    GaussianProcess::Prediction prediction{};
    for (std::size_t i = 0; i < entries_.size(); ++i) {
        const std::size_t lane = i % GaussianProcess::lanes;
        if (lane == 0) prediction = process.predict(batches_[i / GaussianProcess::lanes]);
        Entry& entry = entries_[i];
        entry.promise = expected_excess(prediction.mean[lane] - static_cast<float>(goal),
                                        prediction.deviation[lane]) /
                        build_times.cost(entry.point);
        if (entry.taken || (best != nullptr && entry.promise <= best->promise)) continue;
        entry.taken = taken(entry.point);
        if (!entry.taken) best = &entry;
    }
    if (best == nullptr) return std::nullopt;
    return best->point;
}

}  // namespace ktune
