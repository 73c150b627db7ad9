#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tests/tuner/space/domains.hpp"
#include "tuner/search/guide.hpp"
#include "tuner/search/replay.hpp"

namespace ktune {
namespace {

/// 2,304 Configs with a slope in each param, a cliff, and a quarter that fail. The optimum is
/// tpb=`best_tpb` vpt=6 mode=tiled staged=true unroll=2.
std::vector<Trial> landscape(double best_tpb = 128) {
    const auto slope = [](double value, double best) {
        return 1 + std::abs(std::log2(value / best)) / 3;
    };
    std::vector<Trial> trials;
    for (int i = 0; i < 2304; ++i) {
        const int tpb = 8 << (i % 8), vpt = 1 + i / 8 % 12, unroll = 1 << (i / 96 % 4);
        const std::string mode = std::array{"plain", "tiled", "split"}.at(i / 384 % 3);
        const bool staged = i >= 1152;
        trials.push_back({.config = {{"tpb", tpb},
                                     {"vpt", vpt},
                                     {"unroll", unroll},
                                     {"mode", mode},
                                     {"staged", staged}},
                          .status = unroll == 8 ? Status::build_failed : Status::ok,
                          .time_us = slope(tpb, best_tpb) * slope(vpt, 6) * slope(unroll, 2) *
                                     (mode == "tiled" && staged ? 1 : 1.5) *
                                     (tpb * vpt > 2048 ? 4 : 1)});
    }
    return trials;
}

const Recording& hills() {
    static const Recording recording(landscape());
    return recording;
}

double mean_score(SearchOptions options) {
    double sum = 0;
    for (options.seed = 0; options.seed < 4; ++options.seed) {
        sum += replay(hills(), options).back().score;
    }
    return sum / 4;
}

TEST_CASE("the model finds in 60 Trials what random search does not") {
    CHECK(mean_score({.strategy = "model", .budget = 60}) > 0.97);
    CHECK(mean_score({.strategy = "random", .budget = 60}) < 0.85);
}

TEST_CASE("the model learns which region fails") {
    const auto strategy = make_strategy(hills().space(), {.strategy = "model"});
    int late_failures = 0;
    for (int i = 0; i < 80; ++i) {
        const Trial& trial = hills().trial(strategy->ask().value());
        strategy->tell(trial);
        late_failures += i >= 20 && trial.status != Status::ok ? 1 : 0;
    }
    CHECK(late_failures <= 5);  // At random it would be 15.
}

TEST_CASE("a History leads to the optimum even if its own is elsewhere") {
    CHECK(mean_score({.strategy = "model", .budget = 20, .histories = {landscape(256)}}) > 0.99);
}

TEST_CASE("a History that is upside down costs little") {
    History history = landscape();
    for (Trial& trial : history) trial.time_us = 1 / trial.time_us;
    CHECK(mean_score({.strategy = "model", .budget = 70, .histories = {history}}) > 0.97);
}

TEST_CASE("a History that is right about all but the optimum does not hide it") {
    History history = landscape();
    for (Trial& trial : history) {
        if (trial.config.at("tpb") == 128 && trial.config.at("vpt") == 6) trial.time_us *= 3;
    }
    CHECK(mean_score({.strategy = "model", .budget = 70, .histories = {history}}) == 1);
}

TEST_CASE("a sparse History of an earlier edit guides the search") {
    History history;
    Random random(1);
    for (Trial trial : landscape()) {
        if (trial.config.at("unroll") != 2 || random.below(6) != 0) continue;
        trial.config.erase("unroll");
        trial.config["gone"] = 3;
        history.push_back(trial);
    }
    const History useless{{.config = {{"other", 1}}, .time_us = 1}};
    CHECK(mean_score({.strategy = "model", .budget = 12, .histories = {{}, useless, history}}) >
          mean_score({.strategy = "model", .budget = 12}) + 0.1);
}

TEST_CASE("a History's values outside the Space stand for the closest, but yield to exact ones") {
    const Space space(
        make_domain({{"tpb", {32, 64, 128}}, {"mode", {"x", "y"}}}, {"tpb > 32"}, {}));
    const auto trial = [](int tpb, const char* mode, double time_us) {
        return Trial{.config = {{"tpb", tpb}, {"mode", mode}}, .time_us = time_us};
    };
    const Guide guide(space, {trial(32, "x", 1), trial(64, "z", 2), trial(512, "x", 3),
                              trial(60, "y", 1), trial(64, "y", 4)});
    CHECK(guide.leaders() == std::vector<Point>{{2, 0}, {1, 1}});
}

TEST_CASE("with no budget the model stops by itself, at the optimum") {
    const auto steps = replay(hills(), {});
    CHECK(steps.back().score == 1);
    CHECK(steps.size() < 200);
}

TEST_CASE("the model carries on from more stored Trials than it models") {
    const auto strategy = make_strategy(hills().space(), {.strategy = "model"});
    Random random(1);
    for (const Trial& trial : landscape()) {
        if (trial != hills().optimum() && random.below(4) == 0) strategy->tell(trial);
    }
    std::vector<Config> asked(5);
    for (Config& config : asked) config = strategy->ask().value();
    CHECK(std::ranges::count(asked, hills().optimum().config) == 1);
}

}  // namespace
}  // namespace ktune
