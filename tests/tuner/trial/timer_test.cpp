#include <doctest/doctest.h>

#include <algorithm>
#include <array>

#include "tests/tuner/trial/faulty.hpp"

namespace ktune {
namespace {

int samples_taken(double time_us, double best_us) {
    std::vector<double> samples_us;
    while (const int more = more_samples(samples_us, best_us)) {
        samples_us.insert(samples_us.end(), more, time_us);
    }
    return samples_us.size();
}

/// Counts its runs in `runs`, and in `stale` those that find `keys` as an earlier run left it.
Subject counting_subject(const std::string& keys_role, const std::string& top = "") {
    return faulty_subject(
        R"(
        kernel void count(global int* keys, global int* counts) {
            counts[0] += 1;
            counts[1] += keys[0] == 42;
            keys[0] = 42;
        }
    )",
        "[buffers]\nkeys = { role = '" + keys_role + R"(', type = "int", size = 1 }
        counts = { role = "out", type = "int", size = 2 }
        [[launch]]
        kernel = "count"
        args = ["keys", "counts"]
        global = [1]
    )",
        top);
}

struct Counted {
    Timing timing;
    int runs = 0;
    int stale_runs = 0;
};

Counted time_counting(const std::string& keys_role, bool cold, double guess_us) {
    auto& backend = test_backend();
    const auto subject = counting_subject(keys_role);
    const Config config{{"fault", 0}};
    const auto runnable =
        backend.load(make_plan(subject.spec, subject.problem, backend.device(), config));
    const auto unheard = [](Stage) {};
    Workspace workspace(backend, runnable->plan(),
                        make_fixture(subject.spec, subject.problem, backend.device(), config, {}),
                        unheard);
    workspace.bind(*runnable);
    auto& memory = workspace.buffers()[1].memory();
    std::array<int, 2> counts{};
    memory.write(0, std::as_bytes(std::span(counts)));
    const auto timing =
        Timer(backend, workspace, cold, unheard).time_for(*runnable, guess_us, 3500);
    memory.read(0, std::as_writable_bytes(std::span(counts)));
    return {timing, counts[0], counts[1]};
}

}  // namespace

TEST_CASE("a close Config gets the most repeats, and a plainly slower one the fewest") {
    CHECK(samples_taken(1000, 0) == 15);
    CHECK(samples_taken(1050, 1000) == 15);
    CHECK(samples_taken(1200, 1000) == 7);
    CHECK(samples_taken(2000, 1000) == 3);
    CHECK(samples_taken(5000, 1000) == 1);
}

TEST_CASE("a long run is repeated three times, however close it is") {
    CHECK(samples_taken(2e6, 2e6) == 3);
}

TEST_CASE("one slow sample among fast ones does not end a Config's repeats") {
    CHECK(more_samples({1000, 9000, 1000}, 1000) > 0);
}

TEST_CASE("no repeat meets an inout buffer as the one before left it") {
    const auto counted = time_counting("inout", false, 5);
    CHECK(counted.runs > 10);
    CHECK(counted.runs == counted.timing.repeats);
    CHECK(counted.stale_runs == 0);
    CHECK(counted.timing.time_us > 0);
}

TEST_CASE("short runs are timed in batches, unless each must meet a cold cache") {
    const auto warm = time_counting("out", false, 5);
    CHECK(warm.runs == warm.timing.repeats);
    CHECK(warm.runs % 8 == 0);
    CHECK(time_counting("out", true, 5).runs == 1);
}

TEST_CASE("a Trial tells its stages, and only its first run is a warm-up") {
    std::vector<Stage> stages;
    Checker checker(test_backend(), counting_subject("inout", "check = false"),
                    [&](Stage stage) { stages.push_back(stage); });
    const auto verdict = checker.trial({{"fault", 0}}, 0);
    CHECK(verdict.timing.repeats >= 3);
    CHECK(stages.front() == Stage::building);
    CHECK(std::ranges::count(stages, Stage::warming) == 1);
    CHECK(stages.back() == Stage::running);
}

}  // namespace ktune
