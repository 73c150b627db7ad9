#include "tuner/search/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace ktune {
namespace {

/// Scales every relevance. At this size two random Configs still have much in common, so that a
/// few Trials tell what each param does alone. The fit raises it where the Trials show more.
constexpr double total_relevance = 0.25;

/// What a Config of only powers of two is expected to score above one with none.
constexpr double power_of_two_gain = 0.1;

/// `measure` of each value, scaled to run from 0 to 1. Empty if it is the same for all.
template <class Measure>
std::vector<float> scaled(const std::vector<Value>& values, Measure measure) {
    std::vector<double> measures(values.size());
    std::ranges::transform(values, measures.begin(), measure);
    const auto [low, high] = std::ranges::minmax(measures);
    std::vector<float> column;
    if (low == high) return column;
    for (const double x : measures) column.push_back(static_cast<float>((x - low) / (high - low)));
    return column;
}

}  // namespace

Features::Features(const std::vector<Param>& params) {
    for (std::size_t param = 0; param < params.size(); ++param) {
        const std::vector<Value>& values = params[param].values;
        if (values.size() < 2) continue;
        ++varying_params_;
        const auto add = [&](double relevance, std::vector<float> column, bool favoured = false) {
            if (!column.empty())
                columns_.push_back({param, relevance, std::move(column), favoured});
        };
        const auto all = [&](auto test) { return std::ranges::all_of(values, test); };
        const bool ordered = values.size() > 2 && all([](const Value& value) {
                                 return !value.is_string() && std::isfinite(value.number());
                             });
        // Numbers that start from 0 are often just labels.
        const bool amounts = ordered && all([](const Value& value) { return value.number() > 0; });

        std::vector<float> identity(values.size());
        std::iota(identity.begin(), identity.end(), 0.0F);
        add(amounts ? 0.15 : 1.2, std::move(identity));
        if (!ordered) continue;
        add(amounts ? 3 : 1.2, scaled(values, [&](const Value& value) {
                return amounts ? std::log(value.number()) : std::asinh(value.number());
            }));
        if (!amounts || !all([](const Value& value) { return value.is_integer(); })) continue;
        const auto bits = [](const Value& value) { return std::uint64_t(value.integer()); };
        add(1.2, scaled(values, [&](const Value& v) { return std::has_single_bit(bits(v)); }),
            true);
        add(1.2, scaled(values, [&](const Value& v) { return std::countr_zero(bits(v)); }));
    }
}

Row Features::of(const Point& point) const {
    Row row(columns_.size());
    std::ranges::transform(columns_, row.begin(), [&](const Column& column) {
        return column.by_value[point[column.param]];
    });
    return row;
}

std::vector<double> Features::relevance() const {
    // The params share one total weight, so that two random Configs are equally alike in any Space.
    std::vector<double> shares(columns_.size());
    std::ranges::transform(columns_, shares.begin(), [&](const Column& column) {
        return total_relevance * column.relevance / varying_params_;
    });
    return shares;
}

std::vector<double> Features::slopes() const {
    const auto favoured = static_cast<double>(std::ranges::count_if(columns_, &Column::favoured));
    std::vector<double> slopes(columns_.size());
    std::ranges::transform(columns_, slopes.begin(), [&](const Column& column) {
        return column.favoured ? power_of_two_gain / favoured : 0;
    });
    return slopes;
}

}  // namespace ktune
