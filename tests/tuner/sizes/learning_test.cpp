#include "tuner/sizes/learning.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "tests/support/sample_spec/sample.hpp"
#include "tuner/sizes/coverage.hpp"
#include "tuner/sizes/range_picker.hpp"

namespace ktune {
namespace {

constexpr int units = 100;
const std::vector<std::int64_t> tile_sides{8, 16, 32, 64, 128};

std::shared_ptr<const Spec> tiled_spec(const std::string& constraints = "[]",
                                       const std::string& across = "[8, 16, 32, 64, 128]") {
    auto files = axpy_files();
    files.texts.at(files.main) =
        "constraints = " + constraints + "\nparams.across = " + across + R"toml(
params.down = [8, 16, 32, 64, 128]
name = "tiled"
source = "axpy.cl"
problem = { w = 1000, h = 1000 }
buffers.y = { role = "out", type = "float", size = "w * h" }
[[launch]]
kernel = "axpy"
args = ["y", "null", "float(1)", "uint(w)"]
groups = ["ceil_div(w, across)", "ceil_div(h, down)"]
local = [1, 1]
)toml";
    return std::make_shared<const Spec>(parse_spec(files));
}

Device wide_gpu() {
    auto device = sample_gpu();
    device.identity.compute_units = units;
    return device;
}

/// A large tile has less edge for its area, but wastes more where it is cut short, and leaves
/// compute units idle.
double made_up_us(const Problem& problem, const Config& config) {
    const double across = config.at("across").number();
    const double down = config.at("down").number();
    const double tiles =
        std::ceil(problem.at("w").number() / across) * std::ceil(problem.at("h").number() / down);
    return 3 + std::ceil(tiles / units) * (across * down + 40 * (across + down)) / 500;
}

TimedProblem timed_at(std::int64_t w, std::int64_t h) {
    TimedProblem timed{{{"w", w}, {"h", h}}, {}};
    for (const auto across : tile_sides) {
        for (const auto down : tile_sides) {
            const Config config{{"across", across}, {"down", down}};
            timed.times_us[config] = made_up_us(timed.problem, config);
        }
    }
    return timed;
}

}  // namespace

TEST_CASE("a stored model finds the best tile at shapes unlike any that was tuned") {
    const auto spec = tiled_spec();
    const SizeLearning learning(
        spec, wide_gpu(),
        {timed_at(5, 9000), timed_at(9000, 11), timed_at(70, 90), timed_at(700, 300),
         timed_at(1500, 1100), timed_at(8000, 6000), timed_at(100, 20000)});
    REQUIRE(learning.is_telling());
    const auto model = SizeModel::read(learning.model().text());
    REQUIRE(model.has_value());
    const SizeRanking ranking(model.value_or(SizeModel{}), spec, wide_gpu());
    for (const auto& asked : {timed_at(30, 3000), timed_at(30000, 60), timed_at(320, 320),
                              timed_at(3000, 2500), timed_at(13, 40000), timed_at(2000, 30)}) {
        double best_us = INFINITY;
        for (const auto& time : asked.times_us) best_us = std::min(best_us, time.second);
        const auto& first =
            ranking.model().candidates.at(ranking.rank(asked.problem, 1).at(0).candidate);
        CHECK_MESSAGE(best_us / asked.times_us.at(first.config) > 0.85, to_text(asked.problem));
    }
}

TEST_CASE("on a CPU, the model learns which size is rounded up to which param inside a group") {
    auto files = axpy_files();
    files.texts.at(files.main) = R"toml(
name = "rows"
source = "axpy.cl"
problem = { w = 1000, h = 1000 }
params = { lanes = [4, 8, 12, 16, 24], unroll = [1, 2, 4] }
buffers.y = { role = "out", type = "float", size = "w * h" }
launch = [{ kernel = "axpy", args = ["y", "null", "float(1)", "uint(w)"], groups = ["h"], local = [1] }]
)toml";
    const auto spec = std::make_shared<const Spec>(parse_spec(files));
    auto cpu = sample_gpu();
    cpu.type = "cpu";
    cpu.identity.compute_units = 2;
    const auto rows_at = [](std::int64_t w, std::int64_t h) {
        TimedProblem at{{{"w", w}, {"h", h}}, {}};
        for (const std::int64_t lanes : {4, 8, 12, 16, 24}) {
            const std::int64_t vectors = (w + lanes - 1) / lanes;
            for (const std::int64_t unroll : {1, 2, 4}) {
                at.times_us[{{"lanes", lanes}, {"unroll", unroll}}] =
                    3 + static_cast<double>(h * vectors * (lanes + 4)) / 100;
            }
        }
        return at;
    };
    const auto text = SizeLearning(spec, cpu,
                                   {rows_at(5, 9000), rows_at(11, 700), rows_at(17, 4000),
                                    rows_at(30, 20000), rows_at(50, 300), rows_at(400, 1000)})
                          .model()
                          .text();
    const SizeRanking ranking(SizeModel::read(text).value_or(SizeModel{}), spec, cpu);
    const auto lanes_at = [&](std::int64_t w) {
        const auto first = ranking.rank({{"w", w}, {"h", 2000}}, 1).at(0).candidate;
        return ranking.model().candidates.at(first).config.at("lanes").integer();
    };
    CHECK(lanes_at(8) == 8);
    CHECK(lanes_at(12) == 12);
    CHECK(lanes_at(13) == 16);
    CHECK(lanes_at(23) == 24);
    CHECK(lanes_at(32) == 16);
}

TEST_CASE("far beyond the timed sizes the ranking no longer changes") {
    const auto spec = tiled_spec();
    const SizeLearning learning(spec, wide_gpu(),
                                {timed_at(9, 9), timed_at(20, 30), timed_at(50, 40)});
    const auto leaders = [&](std::int64_t w) {
        return learning.leaders({{"w", w}, {"h", 100}}, 10);
    };
    CHECK(leaders(1'000'000) == leaders(200));
    CHECK(leaders(9) != leaders(200));
}

TEST_CASE("the default goes first unless another Config is clearly faster") {
    const auto first_at_gain = [](double gain, double values_a_us) {
        const Config usual{{"across", 8}, {"down", 8}};
        const Config other{{"across", 8}, {"down", 16}};
        std::vector<TimedProblem> timed;
        for (const std::int64_t side : {1600, 3200, 6400}) {
            const auto time_us = static_cast<double>(side * side) / values_a_us;
            timed.push_back(
                {{{"w", side}, {"h", side}}, {{usual, time_us}, {other, time_us / gain}}});
        }
        return SizeLearning(tiled_spec(), wide_gpu(), timed)
            .leaders({{"w", 2000}, {"h", 2000}}, 2)
            .at(0)
            .at("down");
    };
    CHECK(first_at_gain(1.02, 1e3) == 8);
    CHECK(first_at_gain(1.2, 1e3) == 16);
    // Times this short are mostly the host's.
    CHECK(first_at_gain(1.2, 1e6) == 8);
    CHECK(first_at_gain(2, 1e6) == 16);
}

TEST_CASE("among many faster Configs, a default is still weighed where it is the default") {
    const auto spec =
        tiled_spec("[]", R"x({ values = "range(1, 201)", default = "1 + (w > 3000)" })x");
    std::vector<TimedProblem> timed;
    for (const std::int64_t side : {1600, 3200, 6400}) {
        auto& at = timed.emplace_back(TimedProblem{{{"w", side}, {"h", side}}, {}});
        for (std::int64_t across = 1; across <= 200; ++across) {
            const Config config{{"across", across}, {"down", 8}};
            at.times_us[config] = made_up_us(at.problem, config);
        }
    }
    const auto text = SizeLearning(spec, wide_gpu(), timed).model().text();
    const SizeRanking ranking(SizeModel::read(text).value_or(SizeModel{}), spec, wide_gpu());
    const auto last_at = [&](std::int64_t side) {
        const auto ranked = ranking.rank({{"w", side}, {"h", side}}, 200);
        CHECK(ranked.size() + 1 == ranking.model().candidates.size());
        return ranking.model().candidates.at(ranked.back().candidate).config.at("across");
    };
    CHECK(last_at(2000) == 1);
    CHECK(last_at(5000) == 2);
}

TEST_CASE("a damaged model, or one of a later version, is not read") {
    const auto text = SizeLearning(tiled_spec(), wide_gpu(), {timed_at(70, 90)}).model().text();
    CHECK(SizeModel::read(text).has_value());
    CHECK_FALSE(SizeModel::read(text.substr(0, text.size() / 2)).has_value());
    auto later = text;
    later.replace(later.find(R"("version":1)"), 11, R"("version":2)");
    CHECK_FALSE(SizeModel::read(later).has_value());
}

TEST_CASE("passes cover the sizes between them that are as round as they are") {
    const auto spec = tiled_spec();
    Coverage coverage;
    const auto covers = [&](std::int64_t w, std::int64_t h) {
        return coverage.covers({{"w", w}, {"h", h}});
    };
    coverage.add(*spec, {{"w", 64}, {"h", 7}});
    coverage.add(*spec, {{"w", 1024}, {"h", 900}});
    CHECK_FALSE(covers(128, 50));
    coverage.add(*spec, {{"w", 256}, {"h", 30}});
    CHECK(covers(128, 50));
    CHECK_FALSE(covers(100, 50));
    CHECK_FALSE(covers(2048, 50));
    CHECK_FALSE(covers(128, 6));
}

TEST_CASE("passes at squares cover only squares") {
    const auto spec = tiled_spec();
    Coverage coverage;
    for (const std::int64_t side : {11, 300, 5000}) coverage.add(*spec, {{"w", side}, {"h", side}});
    CHECK(coverage.covers({{"w", 777}, {"h", 777}}));
    CHECK_FALSE(coverage.covers({{"w", 777}, {"h", 778}}));
    CHECK_FALSE(coverage.covers({{"w", 5000}, {"h", 11}}));
}

TEST_CASE("a range's Problems keep to the constraints, the memory and the time") {
    RangePicker picker(tiled_spec(R"(["w % 16 == 0"])"), wide_gpu(), {},
                       {{{"w", 1}, {"h", 1}}, {{"w", 1 << 20}, {"h", 1 << 20}}}, 1, 1.0);
    double largest = 0;
    for (int count = 0; count < 25; ++count) {
        const auto problem = picker.next(nullptr).value_or(Problem{});
        CHECK(problem.at("w").integer() % 16 == 0);
        const double area = problem.at("w").number() * problem.at("h").number();
        largest = std::max(largest, area);
        // Each Problem costs a third of the limit, whatever its size.
        picker.note_tuned(problem, 0.3 + area / 2e7, 0);
    }
    CHECK(largest > 5e6);
    CHECK(largest < 4e7);
    CHECK(picker.left_out());
}

}  // namespace ktune
