#include "service/answers/answers.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include "service/store/store.hpp"

namespace ktune::service {
namespace {

/// Answers for a kernel whose `tile` may not pass `n`.
struct TiledKernel {
    const KnownKernel kernel{KernelRecord{.name = "k",
                                          .hash = "h",
                                          .kind = KernelKind::study,
                                          .params = {{"tile", {1, 2, 4, 4096}}},
                                          .constraints = {"tile <= n"}},
                             {}};
    const DeviceIdentity today{"p", "v", "gpu", 4, "new"};
    const DeviceIdentity before{"p", "v", "gpu", 4, "old"};
    Answers answers;

    static StoredProblem won(const DeviceIdentity& device, const Problem& problem, int tile) {
        return {.kernel = "k",
                .hash = "h",
                .device = device,
                .problem = stored_text(problem),
                .winner = Winner{.config = stored_text({{"tile", tile}}), .time_us = 1}};
    }

    void record(const DeviceIdentity& device, const Problem& problem, int tile, Status status) {
        answers.add_trial(
            {"k", "h", device, problem},
            summarize({.config = {{"tile", tile}}, .status = status, .basis = {checks_version}}));
    }

    Answer ask(const Problem& problem) { return answers.answer(kernel, today, nullptr, problem); }
};

TEST_CASE_FIXTURE(TiledKernel, "pinned goes before tuned, stale, nearest and default") {
    const Problem problem{{"n", 1000}};
    CHECK(ask(problem).source == Source::untuned);
    answers.put(won(today, {{"n", 1001}}, 1));
    CHECK(ask(problem).source == Source::nearest);
    auto old = won(before, problem, 2);
    answers.put(old);
    CHECK(ask(problem).source == Source::stale);
    CHECK(ask(problem).miss);
    answers.put(won(today, problem, 4));
    CHECK(ask(problem).source == Source::tuned);
    CHECK(ask(problem).config == R"({"tile":4})");
    old.pin = R"({"tile":1})";
    answers.put(old);
    CHECK(ask(problem).source == Source::pinned);
    CHECK(ask(problem).config == R"({"tile":1})");
}

TEST_CASE_FIXTURE(TiledKernel, "a winner is not served where it has no right to be") {
    auto stored = won(today, {{"n", 5000}, {"dtype", "float"}}, 2);
    SUBCASE("another choice") {
        stored.problem = stored_text({{"n", 1000}, {"dtype", "int"}});
    }
    SUBCASE("another device") {
        stored.device.compute_units = 8;
    }
    SUBCASE("an edited kernel") {
        stored.hash = "other";
    }
    SUBCASE("its exact size only") {
        stored.winner->exact_only = true;
    }
    SUBCASE("against a constraint") {
        stored.winner->config = R"({"tile":4096})";
    }
    SUBCASE("a value that was taken out") {
        stored.winner->config = R"({"tile":3})";
    }
    answers.put(stored);
    CHECK(ask({{"n", 1000}, {"dtype", "float"}}).source == Source::untuned);
    answers.put(won(today, {{"n", 900'000}, {"dtype", "float"}}, 4));
    CHECK(ask({{"n", 1000}, {"dtype", "float"}}).config == R"({"tile":4})");
}

TEST_CASE_FIXTURE(TiledKernel, "a Config that was served is judged again when anything changes") {
    const Problem problem{{"n", 1000}};
    answers.put(won(today, problem, 4));
    CHECK(ask(problem).source == Source::tuned);

    auto record = kernel.record();
    record.spec = "stricter";
    record.constraints = {"tile <= 2"};
    CHECK(answers.answer({record, {}}, today, nullptr, problem).source == Source::untuned);
    CHECK(ask(problem).source == Source::tuned);

    answers.put(won(today, problem, 4096));
    CHECK(ask(problem).source == Source::untuned);
}

TEST_CASE_FIXTURE(
    TiledKernel, "a failure keeps a winner from other sizes as far as it says something about it") {
    const auto sized = [](int n, const char* dtype = "float") {
        return Problem{{"n", n}, {"dtype", dtype}};
    };
    answers.put(won(today, sized(1000), 2));
    record(today, sized(5000), 4, Status::wrong);
    record(today, sized(5000, "int"), 2, Status::wrong);
    record(today, sized(6000), 2, Status::timeout);
    record(before, sized(7000), 2, Status::launch_failed);
    answers.add_trial({"k", "h", today, sized(8000)}, summarize({.config = {{"tile", 2}},
                                                                 .status = Status::crashed,
                                                                 .evidence = machine_went_down}));
    CHECK(ask(sized(1001)).source == Source::nearest);
    CHECK(ask(sized(7000)).source == Source::nearest);
    CHECK(ask(sized(6000)).source == Source::untuned);
    CHECK(ask(sized(8000)).source == Source::untuned);

    record(before, sized(9000), 2, Status::wrong);
    CHECK(ask(sized(1001)).source == Source::untuned);
    CHECK(ask(sized(1000)).source == Source::tuned);
    record(before, sized(9000), 2, Status::ok);
    CHECK(ask(sized(1001)).source == Source::nearest);
}

TEST_CASE("a winner is not served once the device's limits rule it out") {
    const auto kernel = builtin_catalog().by_name("axpy");
    Device device{.identity = {"p", "v", "gpu", 4, "1"},
                  .type = "gpu",
                  .max_work_group_size = 1024,
                  .max_work_item_sizes = {1024, 1024, 64}};
    const auto problem = kernel->canonical({});
    auto config = default_config(kernel->domain(problem, &device));
    config["tpb"] = 512;
    Answers answers;
    answers.put({.kernel = "axpy",
                 .hash = kernel->record().hash,
                 .device = device.identity,
                 .problem = stored_text(problem),
                 .winner = Winner{.config = stored_text(config), .time_us = 1}});
    CHECK(answers.answer(*kernel, device.identity, &device, problem).source == Source::tuned);
    device.max_work_group_size = 256;
    CHECK(answers.answer(*kernel, device.identity, &device, problem).source == Source::untuned);
}

TEST_CASE("a long search for a default is made once, whether it finds one or not") {
    std::vector<Value> values;
    for (int value = 1; value <= 60; ++value) values.emplace_back(value);
    const KnownKernel kernel(
        {.params = {{"a", values}, {"b", values}}, .constraints = {"a * b == n"}}, {});
    int checkpoints = 0;
    const Checkpoint count = [&] { ++checkpoints; };
    for (const bool first : {true, false}) {
        checkpoints = 0;
        CHECK(kernel.default_config({{"n", 59 * 59}}, nullptr, count) ==
              Config{{"a", 59}, {"b", 59}});
        CHECK((std::exchange(checkpoints, 0) > 0) == first);
        CHECK_THROWS_AS(std::ignore = kernel.default_config({{"n", 61}}, nullptr, count),
                        InputError);
        CHECK((checkpoints > 0) == first);
    }
}

TEST_CASE_FIXTURE(TiledKernel, "nearest is a miss from half or twice the size") {
    answers.put(won(today, {{"n", 1024}}, 2));
    CHECK_FALSE(ask({{"n", 513}}).miss);
    CHECK_FALSE(ask({{"n", 2047}}).miss);
    CHECK(ask({{"n", 512}}).miss);
    CHECK(ask({{"n", 2048}}).miss);
}

TEST_CASE_FIXTURE(TiledKernel, "nearest has the least sum of log ratios") {
    std::mt19937 random(1);
    const auto draw = [&] {
        return Problem{{"n", 4 + random() % 100'000}, {"m", 1 + random() % 300}};
    };
    const auto distance = [](const Problem& a, const Problem& b) {
        return std::abs(std::log2(a.at("n").number() / b.at("n").number())) +
               std::abs(std::log2(a.at("m").number() / b.at("m").number()));
    };
    std::vector<Problem> tuned;
    for (int round = 0; round < 200; ++round) {
        answers.put(won(today, tuned.emplace_back(draw()), 2));
        const auto asked = draw();
        double least = 1e9;
        for (const auto& other : tuned) least = std::min(least, distance(asked, other));
        CHECK(distance(asked, stored_values(ask(asked).tuned_for)) == doctest::Approx(least));
    }
}

}  // namespace
}  // namespace ktune::service
