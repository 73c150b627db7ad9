#include "tuner/search/strategy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/search/model.hpp"
#include "tuner/search/point_strategy.hpp"

namespace ktune {
namespace {

/// With no budget in Trials, `auto` tries all of a Space up to this size.
constexpr std::int64_t small_space = 256;

/// Every Config, in one fixed shuffled order, so that a search cut short has seen all corners.
class ExhaustiveStrategy final : public PointStrategy {
public:
    ExhaustiveStrategy(const Space& space, const SearchOptions& options)
        : PointStrategy(space, {.first = options.first}) {}

    [[nodiscard]] bool converged() const override { return false; }
};

class RandomStrategy final : public PointStrategy {
public:
    using PointStrategy::PointStrategy;

    [[nodiscard]] bool converged() const override { return stalled(200); }
};

template <class Kind>
std::unique_ptr<Strategy> make_kind(const Space& space, const SearchOptions& options) {
    return std::make_unique<Kind>(space, options);
}

struct StrategyKind {
    const char* name;
    std::unique_ptr<Strategy> (*make)(const Space&, const SearchOptions&);
};

constexpr StrategyKind strategy_kinds[] = {
    {"exhaustive", make_kind<ExhaustiveStrategy>},
    {"random", make_kind<RandomStrategy>},
    {"model", make_model},
};

const StrategyKind& strategy_kind(const Space& space, const SearchOptions& options) {
    std::string name = options.strategy;
    if (name == "auto") {
        const auto budget = static_cast<double>(options.budget.value_or(small_space));
        name = space.listed() && space.size() <= budget ? "exhaustive" : "model";
    }
    for (const StrategyKind& kind : strategy_kinds) {
        if (name == kind.name) return kind;
    }
    throw InputError(
        fmt::format("unknown strategy \"{}\"{}", name, suggest(name, strategy_names())));
}

}  // namespace

std::vector<std::string> strategy_names() {
    std::vector<std::string> names{"auto"};
    for (const StrategyKind& kind : strategy_kinds) names.emplace_back(kind.name);
    return names;
}

std::string strategy_name(const Space& space, const SearchOptions& options) {
    return strategy_kind(space, options).name;
}

std::unique_ptr<Strategy> make_strategy(const Space& space, const SearchOptions& options) {
    return strategy_kind(space, options).make(space, options);
}

}  // namespace ktune
