#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

#include "tuner/base/error.hpp"
#include "tuner/space/domain.hpp"
#include "tuner/space/rules.hpp"

namespace ktune {
namespace {

// Effort is counted in tests of a Rule and not in time, so that every machine finds the same
// Config.
constexpr std::int64_t nearby_effort = 300'000;
constexpr std::int64_t sampling_effort = 1'000'000;
constexpr std::int64_t last_effort = 30'000'000;

constexpr std::int64_t tests_between_checkpoints = 1000;
constexpr std::size_t unbounded_distance = std::numeric_limits<std::size_t>::max();

struct Alternative {
    std::size_t distance;
    std::uint32_t value;

    friend auto operator<=>(const Alternative&, const Alternative&) = default;
};

/// A param's values, its default first and then the closest. Numbers are as far apart as
/// their places in rising order, and other values all differ by 1.
std::vector<Alternative> alternatives_to(const Param& param, std::uint32_t default_place) {
    const auto& values = param.values;
    std::vector<std::uint32_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    const bool numeric = std::ranges::none_of(values, &Value::is_string);
    if (numeric)
        std::ranges::stable_sort(order, {}, [&](auto value) { return values[value].number(); });
    const auto home = std::ranges::find(order, default_place) - order.begin();
    std::vector<Alternative> all;
    for (std::ptrdiff_t place = 0; place < std::ssize(order); ++place) {
        const std::size_t steps = std::abs(place - home);
        all.push_back({numeric ? steps : std::min<std::size_t>(steps, 1), order[place]});
    }
    std::ranges::sort(all);
    return all;
}

/// Finds the allowed Point with the least sum of distances from the default one. It changes only
/// params that a broken Rule reads, so a vast Space costs no more than a small one.
class ClosestSearch {
public:
    ClosestSearch(const Domain& domain, const Checkpoint& checkpoint)
        : domain_(domain),
          checkpoint_(checkpoint),
          point_(domain.default_point),
          settled_(point_.size()),
          dead_ends_(domain.rules.size()) {
        for (std::size_t param = 0; param < point_.size(); ++param) {
            alternatives_.push_back(alternatives_to(domain.params[param], point_[param]));
        }
    }

    Point run() {
        effort_ = nearby_effort;
        for (std::size_t reach = 2; !best_ && effort_ > 0; reach *= 2) {
            if (explore(reach) && !best_) refuse("no Config is allowed");
        }
        if (!best_) sample();
        if (!best_) {
            effort_ = last_effort;
            if (explore(unbounded_distance) && !best_) refuse("no Config is allowed");
        }
        if (!best_) refuse("no allowed Config was found; make the defaults one that is allowed");
        return *best_;
    }

private:
    /// Whether it has seen every Point, at whatever distance.
    bool explore(std::size_t reach) {
        bound_ = reach;
        cut_short_ = false;
        repair(0);
        return !cut_short_;
    }

    /// The broken Rule with the fewest params left to change.
    const Rule* tightest_broken_rule() {
        const Rule* tightest = nullptr;
        auto fewest = std::numeric_limits<std::ptrdiff_t>::max();
        for (const auto& rule : domain_.rules) {
            const auto open =
                std::ranges::count_if(rule.params, [&](auto param) { return !settled_[param]; });
            if (open >= fewest) continue;
            if (test(rule, point_)) continue;
            tightest = &rule;
            fewest = open;
        }
        if (fewest == 0) {
            auto& dead_end = dead_ends_[tightest - domain_.rules.data()];
            if (dead_end.count++ == 0) dead_end.first = point_;
        }
        return tightest;
    }

    void repair(std::size_t distance) {
        const auto* rule = tightest_broken_rule();
        if (rule == nullptr) {
            best_ = point_;
            bound_ = distance;
            effort_ = std::min(effort_, nearby_effort);
            return;
        }
        // One of the Rule's params must be the first to change, so those before it stay settled.
        const auto settled_before = settled_;
        for (const auto param : rule->params) {
            if (settled_[param]) continue;
            settled_[param] = true;
            for (const auto& alternative : std::span(alternatives_[param]).subspan(1)) {
                if (distance + alternative.distance >= bound_ || effort_ <= 0) {
                    cut_short_ = true;
                    break;
                }
                point_[param] = alternative.value;
                repair(distance + alternative.distance);
            }
            point_[param] = domain_.default_point[param];
        }
        settled_ = settled_before;
    }

    bool allowed(const Point& point) {
        return std::ranges::all_of(domain_.rules,
                                   [&](const Rule& rule) { return test(rule, point); });
    }

    bool test(const Rule& rule, const Point& point) {
        --effort_;
        if (++tests_ % tests_between_checkpoints == 0) checkpoint_();
        return rule.allows(point);
    }

    /// Serves where allowed Points are common but far from the default. It takes a random one, and
    /// moves it closer one param at a time.
    void sample() {
        std::mt19937_64 random;
        auto point = point_;
        effort_ = sampling_effort;
        do {
            if (effort_ <= 0) return;
            for (std::size_t param = 0; param < point.size(); ++param)
                point[param] = random() % alternatives_[param].size();
        } while (!allowed(point));
        for (std::size_t param = 0; param < point.size(); ++param) {
            for (const auto& alternative : alternatives_[param]) {
                point[param] = alternative.value;
                if (allowed(point)) break;
            }
        }
        best_ = point;
    }

    /// Whether a Rule is seen to allow no values of its params at all.
    [[nodiscard]] bool allows_nothing(const Rule& rule, std::int64_t& effort) const {
        Point point(point_.size());
        while (effort-- > 0 && !rule.allows(point)) {
            const auto steps_on = [&](std::size_t param) {
                point[param] = (point[param] + 1) % alternatives_[param].size();
                return point[param] != 0;
            };
            if (std::ranges::none_of(rule.params, steps_on)) return true;
        }
        return false;
    }

    [[noreturn]] void refuse(std::string message) {
        checkpoint_();
        auto effort = nearby_effort;
        for (const auto& rule : domain_.rules) {
            if (!allows_nothing(rule, effort)) continue;
            throw InputError(
                "no Config is allowed: each breaks " + describe_breach(rule, domain_.default_point),
                "empty_space");
        }
        constexpr std::size_t most_named = 3;
        std::vector<std::size_t> order(dead_ends_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater{},
                                 [&](auto rule) { return dead_ends_[rule].count; });
        std::size_t named = 0;
        for (const auto rule : order) {
            const auto& point =
                dead_ends_[rule].count > 0 ? dead_ends_[rule].first : domain_.default_point;
            if ((named > 0 && dead_ends_[rule].count == 0) || domain_.rules[rule].allows(point))
                continue;
            message += (named == 0 ? ": each breaks " : ", or ") +
                       describe_breach(domain_.rules[rule], point);
            if (++named == most_named) break;
        }
        throw InputError(message, "empty_space");
    }

    /// Where a Rule was broken with all its params settled.
    struct DeadEnd {
        std::int64_t count = 0;
        Point first;
    };

    const Domain& domain_;
    const Checkpoint& checkpoint_;
    std::vector<std::vector<Alternative>> alternatives_;
    Point point_;
    std::vector<bool> settled_;
    std::vector<DeadEnd> dead_ends_;
    std::optional<Point> best_;
    std::size_t bound_ = 0;  ///< Only Points that are closer are looked at.
    std::int64_t effort_ = 0;
    std::int64_t tests_ = 0;
    bool cut_short_ = false;
};

}  // namespace

Config default_config(const Domain& domain, const Checkpoint& checkpoint) {
    const bool allowed = std::ranges::all_of(
        domain.rules, [&](const Rule& rule) { return rule.allows(domain.default_point); });
    return allowed ? to_config(domain, domain.default_point)
                   : to_config(domain, ClosestSearch(domain, checkpoint).run());
}

std::optional<Config> carried_config(Domain domain, const Config& config) {
    for (std::size_t param = 0; param < domain.params.size(); ++param) {
        const auto given = config.find(domain.params[param].name);
        if (given == config.end()) continue;
        const auto place = find_value(domain.params[param].values, given->second);
        if (!place) return std::nullopt;
        domain.default_point[param] = *place;
        domain.rules.push_back(
            {.params = {param}, .allows = [=](auto point) { return point[param] == *place; }});
    }
    try {
        return default_config(domain);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

}  // namespace ktune
