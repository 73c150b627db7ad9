#include "tuner/search/strategy.hpp"

#include <doctest/doctest.h>

#include <set>

#include "tests/tuner/space/domains.hpp"
#include "tuner/base/error.hpp"

namespace ktune {
namespace {

/// Fails one Config in five, and times the rest at random.
Trial erratic_trial(const Config& config) {
    Random random(std::hash<std::string>()(to_text(config)));
    if (random.below(5) == 0) return {.config = config, .status = Status::crashed};
    return {.config = config, .time_us = 1 + random.share()};
}

/// Up to `most` Configs, asked for `batch` at a time and told in reverse.
std::vector<Config> sequence(const Space& space, const SearchOptions& options, std::size_t most,
                             std::size_t batch = 1) {
    const auto strategy = make_strategy(space, options);
    std::vector<Config> asked;
    while (asked.size() < most) {
        const auto config = strategy->ask();
        if (!config) break;
        asked.push_back(*config);
        if (asked.size() % batch != 0) continue;
        for (std::size_t i = 1; i <= batch; ++i)
            strategy->tell(erratic_trial(asked[asked.size() - i]));
    }
    return asked;
}

TEST_CASE("a strategy hands out each Config of the Space once, the default first") {
    const Space space(make_domain({counting("n", 6),
                                   {"mode", {"x", "y", "z"}},
                                   {"flag", {false, true}},
                                   {"rate", {0.5, -1.0, 0.0}},
                                   {"fixed", {7}}},
                                  {"n < 3 or mode != 'y'"}, {}));
    for (const std::string& name : strategy_names()) {
        for (const std::size_t batch : {1, 7, 1000}) {
            CAPTURE(name);
            const auto asked = sequence(space, {.strategy = name, .seed = batch}, 1000, batch);
            CHECK(asked.front() == space.default_config());
            CHECK(asked.size() == 84);
            CHECK(std::set(asked.begin(), asked.end()).size() == 84);
            for (const Config& config : asked) {
                CHECK((config.at("n").integer() < 3 || config.at("mode") != "y"));
            }
        }
    }
}

TEST_CASE("a strategy neither repeats nor leaves a sampled Space") {
    const Space space(lettered(12, 10, {"a+b+c+d+e+f+g+h+i+j+k+l < 50"}));
    for (const std::string name : {"exhaustive", "random", "model"}) {
        const auto asked = sequence(space, {.strategy = name}, 30, 3);
        CHECK(std::set(asked.begin(), asked.end()).size() == 30);
        for (const Config& config : asked) CHECK(sum_of(config) < 50);
    }
}

TEST_CASE("the same seed gives the same sequence, and another seed another") {
    const Space space(lettered(4, 6, {"a * b <= 20"}));
    for (const std::string name : {"random", "model"}) {
        const auto first = sequence(space, {.strategy = name, .seed = 1}, 30);
        CHECK(first == sequence(space, {.strategy = name, .seed = 1}, 30));
        CHECK(first != sequence(space, {.strategy = name, .seed = 2}, 30));
    }
}

TEST_CASE("stored Trials are not asked for again, and those outside the Space are ignored") {
    const Space space(lettered(1, 4, {}));
    for (const std::string& name : strategy_names()) {
        const auto strategy = make_strategy(space, {.strategy = name});
        for (const int a : {1, 2, 2, 4, 9}) strategy->tell({.config = {{"a", a}}, .time_us = 1});
        CHECK(strategy->ask() == Config{{"a", 3}});
        CHECK_FALSE(strategy->ask());
    }
}

TEST_CASE("the Configs named first follow the default") {
    const std::vector<Config> first{{{"a", 99}}, {{"a", 7}}, {{"a", 1}}, {{"a", 5}}};
    const std::vector<Config> expected{{{"a", 1}}, {{"a", 7}}, {{"a", 5}}};
    for (const std::string& name : strategy_names()) {
        CHECK(sequence(Space(lettered(1, 50, {})), {.strategy = name, .first = first}, 3) ==
              expected);
    }
}

TEST_CASE("a Space with no params has one Config, and an empty Shard none") {
    for (const std::string& name : strategy_names()) {
        CHECK(sequence(Space(lettered(0, 0, {})), {.strategy = name}, 9).size() == 1);
        CHECK(sequence(Space(lettered(1, 2, {}), {2, 3}), {.strategy = name}, 9).empty());
    }
}

TEST_CASE("an exhaustive search that is cut short has seen every value") {
    std::set<std::pair<std::string, Value>> seen;
    for (const Config& config :
         sequence(Space(lettered(6, 5, {})), {.strategy = "exhaustive"}, 50)) {
        seen.insert(config.begin(), config.end());
    }
    CHECK(seen.size() == 30);
}

TEST_CASE("auto is exhaustive where the Space fits the budget") {
    const Space small(lettered(2, 12, {}));
    const Space large(lettered(3, 10, {}));
    CHECK(strategy_name(small, {}) == "exhaustive");
    CHECK(strategy_name(small, {.budget = 143}) == "model");
    CHECK(strategy_name(large, {}) == "model");
    CHECK(strategy_name(large, {.budget = 1000}) == "exhaustive");
    CHECK_THROWS_WITH_AS((void)strategy_name(small, {.strategy = "modle"}),
                         "unknown strategy \"modle\"; did you mean \"model\"?", InputError);
}

}  // namespace
}  // namespace ktune
