#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tuner/search/replay.hpp"
#include "tuner/search/simulated_pool.hpp"

namespace ktune {
namespace {

using BuildTime = std::function<double(int a, int b)>;

/// 900 Configs whose time depends on `a` alone. The default is a=0 b=0 c=0.
Recording valley(const BuildTime& build_s) {
    std::vector<Trial> trials;
    std::map<Config, double> builds_s;
    for (int i = 0; i < 900; ++i) {
        const Config config{{"a", i / 30}, {"b", i % 2}, {"c", i / 2 % 15}};
        trials.push_back({.config = config, .time_us = 1.0 + std::abs(i / 30 - 18)});
        builds_s[config] = build_s(i / 30, i % 2);
    }
    return Recording(trials, builds_s);
}

struct Tried {
    std::vector<Config> configs;
    double time_s = 0;
    std::size_t most_unbuilt = 0;  ///< During a Trial.
    std::string stopped;
};

Tried tried(const Recording& recording, const SearchOptions& options, const SearchLimits& limits,
            std::size_t builders, double trial_s = 0) {
    SimulatedPool pool(recording, builders);
    Lookahead lookahead(recording.space(), options, limits, pool);
    Tried result;
    while (const auto built = lookahead.next()) {
        result.configs.push_back(built->config);
        result.most_unbuilt = std::max(result.most_unbuilt, pool.unbuilt());
        pool.pass(trial_s);
        lookahead.tell(recording.trial(built->config));
    }
    result.time_s = pool.now_s();
    result.stopped = lookahead.stopped();
    return result;
}

TEST_CASE("no builder waits, so 15 of them make 90 Trials in the time of six builds") {
    const auto recording = valley([](int, int) { return 2; });
    for (const std::string name : {"model", "random"}) {
        CHECK(tried(recording, {.strategy = name}, {.trials = 90}, 15).time_s == 12);
        CHECK(tried(recording, {.strategy = name}, {.trials = 90}, 1).time_s == 180);
    }
}

TEST_CASE("a search does not wait for stragglers, unless it must try all") {
    const auto recording = valley([](int a, int) { return a % 20 == 7 ? 1000 : 1; });
    CHECK(tried(recording, {.strategy = "random"}, {.trials = 100}, 15).time_s < 20);
    const auto timed = tried(recording, {.strategy = "random"}, {.time_s = 500.5}, 15);
    CHECK(timed.time_s == 500.5);
    CHECK(timed.stopped == "budget");
    const auto whole = tried(recording, {.strategy = "exhaustive"}, {}, 15);
    CHECK(whole.configs.size() == 900);
    CHECK(whole.stopped == "exhausted");
}

TEST_CASE("a limit that is set after the preparing counts from then, within the whole budget") {
    const auto recording = valley([](int, int) { return 1; });
    const auto end_s = [&](const SearchLimits& limits) {
        SimulatedPool pool(recording, 1);
        Lookahead lookahead(recording.space(), {.strategy = "random"}, limits, pool);
        pool.pass(20);
        lookahead.end_within(5.5);
        while (const auto built = lookahead.next()) lookahead.tell(recording.trial(built->config));
        return pool.now_s();
    };
    CHECK(end_s({}) == 25.5);
    CHECK(end_s({.time_s = 22.5}) == 22.5);
}

TEST_CASE("the default and the Configs named first are tried, however slowly they build") {
    const auto recording = valley([](int a, int b) { return a < 2 && b == 0 ? 1000 + a : 1; });
    const std::vector<Config> named{{{"a", 0}, {"b", 0}, {"c", 0}}, {{"a", 1}, {"b", 0}, {"c", 0}}};
    const SearchOptions options{.strategy = "model", .first = {named[1]}};
    for (const SearchLimits& limits : {SearchLimits{.trials = 20}, {.time_s = 3}, {}}) {
        const auto configs = tried(recording, options, limits, 4).configs;
        CHECK(configs.size() > 2);
        CHECK(std::vector(configs.end() - 2, configs.end()) == named);
        if (limits.trials) CHECK(configs.size() == 20);
    }
    CHECK(tried(recording, options, {.trials = 1}, 4).configs == std::vector{named[0]});
    CHECK(tried(recording, options, {.time_s = 0}, 1).configs == std::vector{named[0]});
}

TEST_CASE("the model prefers the quicker build of Configs that run alike") {
    const auto recording = valley([](int, int b) { return b == 0 ? 1 : 10; });
    const auto is_slow = [](const Config& config) { return config.at("b") == 1; };
    std::ptrdiff_t slow = 0;
    for (const std::uint64_t seed : {0, 1, 2}) {
        const auto configs =
            tried(recording, {.strategy = "model", .seed = seed}, {.trials = 26}, 1).configs;
        slow += std::count_if(configs.begin() + 10, configs.end(), is_slow);
    }
    CHECK(slow <= 14);  // Half would be 24.
}

TEST_CASE("the same times give the same Configs, and the model finds the optimum with 15 out") {
    const auto recording = valley([](int a, int b) { return 1 + (a * 7 + b) % 5; });
    const auto search = [&] {
        return tried(recording, {.strategy = "model"}, {.trials = 60}, 15, 0.01).configs;
    };
    const auto configs = search();
    CHECK(configs == search());
    CHECK(std::ranges::count_if(configs, [](auto& config) { return config.at("a") == 18; }) > 0);
}

TEST_CASE("in batches nothing is built beside a Trial, and the order is that of the asks") {
    const auto recording = valley([](int a, int) { return 1 + a % 5; });
    const SearchOptions options{.strategy = "random"};
    const auto batches = tried(recording, options, {.trials = 50, .in_batches = true}, 4);
    CHECK(batches.most_unbuilt == 0);
    CHECK(batches.configs == tried(recording, options, {.trials = 50}, 0).configs);
}

}  // namespace
}  // namespace ktune
