#include "service/methods/fields.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune::service {

SearchOptions read_search(const RequestFields& params) {
    constexpr std::int64_t most_trials = 1'000'000'000;
    SearchOptions search{.strategy = params.text("strategy").value_or("auto"),
                         .seed = static_cast<std::uint64_t>(params.whole("seed", 0).value_or(0)),
                         .budget = params.whole("budget", 0, most_trials)};
    const auto known = strategy_names();
    if (std::ranges::find(known, search.strategy) == known.end()) {
        throw InputError(fmt::format("unknown strategy \"{:.100}\"{}", search.strategy,
                                     suggest(search.strategy, known)));
    }
    return search;
}

Json params_json(const std::vector<Param>& params) {
    auto json = Json::array();
    for (const auto& param : params)
        json.push_back({{"name", param.name}, {"values", param.values}});
    return json;
}

}  // namespace ktune::service
