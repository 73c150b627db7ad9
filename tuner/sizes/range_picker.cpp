#include "tuner/sizes/range_picker.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <tuple>
#include "tuner/sizes/size_place.hpp"

namespace ktune {
namespace {

constexpr int drawn_problems = 300;

/// The share of draws in which a size is one of its bounds, so that the ends get checked.
constexpr double bound_share = 0.1;

/// Sizes within a factor of 1.2 of known ones are not worth a tuning.
constexpr double least_distance = 0.25;

/// A surprise of this much, as a log, makes its surroundings three times as worth a visit.
constexpr double notable_surprise = 0.15;

/// A cost is not foreseen for a Problem with more than this many times the work of a known one.
constexpr double most_growth = 256;

/// Even the cheapest Problem's cost is taken to grow by this share, as it may be a large one.
constexpr double least_growing_share = 0.125;

constexpr std::int64_t roundest_range_step = 1 << 20;

bool has_config(const Spec& spec, const Problem& problem, const Device& device) {
    try {
        std::ignore = default_config(make_domain(spec, problem, device));
        return true;
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace

RangePicker::RangePicker(std::shared_ptr<const Spec> spec, Device device, Problem given,
                         SizeRange range, std::uint64_t seed, double dearest_s)
    : spec_(std::move(spec)),
      device_(std::move(device)),
      given_(std::move(given)),
      range_(std::move(range)),
      random_(seed),
      dearest_s_(dearest_s) {}

std::optional<Problem> RangePicker::with_sizes(const Values& sizes) const {
    auto problem = given_;
    for (const auto& bound : range_.least) problem[bound.first] = sizes.at(bound.first);
    try {
        // A default that follows a size may come out as a value that nobody could give.
        return canonical_problem(*spec_, canonical_problem(*spec_, problem));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

bool RangePicker::holds(const Problem& problem) const {
    const auto is_within = [&](const auto& least) {
        const auto& size = problem.at(least.first);
        return !(size < least.second) && !(range_.most.at(least.first) < size);
    };
    return std::ranges::all_of(range_.least, is_within) && with_sizes(problem) == problem;
}

void RangePicker::note_known(const Problem& problem) {
    known_.push_back({size_logs(spec_.get(), problem)});
}

void RangePicker::note_tuned(const Problem& problem, double cost_s, double surprise) {
    known_.push_back(
        {size_logs(spec_.get(), problem), surprise, cost_s, size_bytes(problem).value_or(1)});
}

/// The middle of the range, or the Spec's own sizes where those are smaller.
Values RangePicker::first() const {
    const auto usual = canonical_problem(*spec_, {});
    Values problem;
    for (const auto& [name, least] : range_.least) {
        const double middle = std::sqrt(least.number() * range_.most.at(name).number());
        problem[name] = std::max(least.integer(), std::min<std::int64_t>(std::llround(middle),
                                                                         usual.at(name).integer()));
    }
    return problem;
}

Values RangePicker::draw() {
    Values problem;
    for (const auto& [name, least] : range_.least) {
        const auto& most = range_.most.at(name);
        const double share =
            std::clamp((random_.share() - bound_share / 2) / (1 - bound_share), 0.0, 1.0);
        const double size =
            (least.number() + 1) * std::pow((most.number() + 1) / (least.number() + 1), share) - 1;
        problem[name] = share == 1 ? most.integer()
                                   : std::clamp<std::int64_t>(std::llround(size), least.integer(),
                                                              most.integer());
    }
    return problem;
}

/// Programs ask for round sizes and for odd ones, and a kernel may treat them apart. An odd one
/// gives way to the least round that the constraints allow.
std::optional<Problem> RangePicker::allowed_near(const Values& drawn, bool round) const {
    std::optional<Problem> tried;
    for (std::int64_t least_step = 1; least_step <= roundest_range_step; least_step *= 2) {
        auto problem = drawn;
        for (const auto& [name, least] : range_.least) {
            const auto size = drawn.at(name).integer();
            const auto most = range_.most.at(name).integer();
            if (least_step == 1 && (size == least.integer() || size == most)) continue;
            const auto step = std::max(least_step, round ? round_step(size) : 1);
            auto moved = (round ? size / step : size / step | 1) * step;
            if (moved > most) moved -= step;
            if (moved < least.integer()) moved += step;
            if (moved >= least.integer() && moved <= most) problem[name] = moved;
        }
        auto found = with_sizes(problem);
        if (found && std::exchange(tried, found) != found && has_config(*spec_, *found, device_))
            return found;
    }
    return std::nullopt;
}

double RangePicker::unsureness(const std::vector<double>& logs) const {
    double least = INFINITY;
    double surprise = 0;
    double weights = 0;
    for (const auto& known : known_) {
        const double distance = size_distance(logs, known.logs);
        if (distance < least_distance) return 0;
        least = std::min(least, distance);
        const double weight = std::pow(distance, -4);
        surprise += weight * std::min(known.surprise, 3 * notable_surprise);
        weights += weight;
    }
    return known_.empty() ? 1 : least * (0.5 + surprise / weights / notable_surprise);
}

std::optional<double> RangePicker::size_bytes(const Problem& problem) const {
    try {
        const auto bytes = require_fit(*spec_, problem, device_);
        if (has_room_to_spare(bytes, device_)) return static_cast<double>(bytes) + 1;
    } catch (const InputError&) {
        // It does not fit.
    }
    return std::nullopt;
}

/// The part of a cost that exceeds the cheapest Problem's grows no faster than the work or the
/// bytes, so each tuned Problem gives a bound.
std::optional<double> RangePicker::likely_cost_s(const Problem& problem, const TimeLaw* law) const {
    const auto bytes = size_bytes(problem);
    if (!bytes) return std::nullopt;
    const auto logs = size_logs(spec_.get(), problem);
    double fixed_s = INFINITY;
    for (const auto& known : known_) fixed_s = std::min(fixed_s, known.cost_s.value_or(fixed_s));
    std::optional<double> least_s;
    for (const auto& known : known_) {
        if (!known.cost_s) continue;
        double level = 0;
        for (std::size_t i = 0; i < logs.size(); ++i) level += logs[i] - known.logs[i];
        const double growth =
            std::max({1.0, *bytes / known.size_bytes, std::exp2(level),
                      law == nullptr ? 1 : law->work(logs) / law->work(known.logs)});
        if (growth > most_growth) continue;
        // What was no dearer than a tuned Problem is affordable, however slow the machine.
        const double growing_s =
            std::max(*known.cost_s * least_growing_share, *known.cost_s - fixed_s);
        const double cost_s = growth > 1 ? growing_s * growth : std::min(*known.cost_s, dearest_s_);
        least_s = std::min(least_s.value_or(cost_s), cost_s);
    }
    return least_s <= dearest_s_ ? least_s : std::nullopt;
}

std::optional<Problem> RangePicker::next(const TimeLaw* law) {
    const bool round = picks_++ % 2 == 1;
    const bool has_cost =
        std::ranges::any_of(known_, [](const Known& known) { return known.cost_s.has_value(); });
    if (!has_cost && picks_ == 1) {
        auto problem = allowed_near(first(), round);
        if (problem && size_bytes(*problem)) return problem;
    }
    held_back_ = false;
    was_measured_ = std::ranges::any_of(
        known_, [](const Known& known) { return std::isfinite(known.cost_s.value_or(INFINITY)); });
    std::multimap<double, Problem, std::greater<>> by_worth;
    for (int count = 0; count < drawn_problems; ++count) {
        auto drawn = with_sizes(draw());
        if (!drawn) continue;
        auto& problem = *drawn;
        const double unsure = unsureness(size_logs(spec_.get(), problem));
        if (unsure == 0) continue;
        if (!has_cost) {
            if (const auto bytes = size_bytes(problem))
                by_worth.emplace(-*bytes, std::move(problem));
        } else if (likely_cost_s(problem, law)) {
            by_worth.emplace(unsure, std::move(problem));
        } else {
            held_back_ = true;
        }
    }
    for (const auto& [worth, drawn] : by_worth) {
        auto problem = allowed_near(drawn, round);
        if (problem && size_bytes(*problem) && unsureness(size_logs(spec_.get(), *problem)) > 0)
            return problem;
    }
    return std::nullopt;
}

}  // namespace ktune
