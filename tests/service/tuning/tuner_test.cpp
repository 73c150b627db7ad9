#include "service/tuning/tuner.hpp"

#include <doctest/doctest.h>

#include "tests/support/folder.hpp"

namespace ktune::service {
namespace {

/// Stands in for the worker where a test must decide the times, which no real device allows. The
/// file `METHOD.V` holds what Config `v=V` reports, and `slow` multiplies every time. The script
/// `instead.V` answers in place of its Trial, and `build.V` runs in a builder that builds it.
constexpr const char* scripted_worker = R"(#!/bin/sh
cd "${0%/*}"
while read -r line; do
    method=${line#*\"method\":\"}; method=${method%%\"*}
    v=${line#*\"config\":\{\"v\":}; v=${v%%\}*}
    if [ $method = trial ] && [ -e instead.$v ]; then . ./instead.$v; continue; fi
    case $method in
    build)
        v=${line#*define v }; v=${v%%[!0-9]*}
        if [ -e build.$v ]; then . ./build.$v; fi
        echo '{"result":null}' ;;
    prepare) echo '{"result":{"checked_against":"reference"}}' ;;
    shares) echo '{"result":[]}' ;;
    check | trial | time)
        if [ -e wrong.$v ] && [ $method != time ]; then echo '{"result":{"status":"wrong"}}'
        else echo "{\"result\":{\"time_us\":$(($(cat $method.$v) * $(cat slow)))}}"; fi ;;
    *) echo '{"result":null}' ;;
    esac
done
)";

struct ScriptedTuning : TuningListener {
    /// Configs 0, 1, .. take these times. 0 is the default.
    explicit ScriptedTuning(const std::vector<int>& times_us) {
        for (std::size_t v = 0; v < times_us.size(); ++v) {
            for (const std::string method : {"check.", "trial.", "time."}) {
                folder.write(method + std::to_string(v), std::to_string(times_us[v]));
            }
        }
        folder.write("slow", "1");
        permissions(folder.write("worker", scripted_worker), std::filesystem::perms::owner_all);
        folder.write("k.cl", "kernel void k(global int* y) { y[0] = 1 + 0 * v; }");
        request.spec = std::make_shared<Spec>(load_spec(
            folder.write("k.toml", "name = 'k'\nsource = 'k.cl'\nparams.v.values = 'range(" +
                                       std::to_string(times_us.size()) + R"()'
buffers.y = { role = "out", type = "int", size = 1 }
launch = [{ kernel = "k", args = ["y"], global = [1] }])")));
    }

    TuningResult run(const std::string& device_type = "gpu") {
        const Device device{.type = device_type,
                            .max_work_group_size = 256,
                            .max_work_item_sizes = {256, 256, 256},
                            .global_mem_size = 1 << 20,
                            .max_alloc_size = 1 << 20};
        if (!tuner) {
            tuner.emplace(
                WorkerSetup{
                    .program = folder.path() / "worker", .cache = folder.path(), .builders = 3},
                device);
        }
        return tuner->tune(request, *this, {}).value();
    }

    void progressed(const TuningProgress& progress) override {
        if (progress.phase == slow_from) folder.write("slow", "3");
    }
    void launching(const Config& config) override {
        order.push_back(config.at("v").integer());
        folder.write("tried." + std::to_string(order.size()), "");
    }
    void finished(const Trial& trial) override { last[trial.config.at("v").integer()] = trial; }
    bool disturbed() override {
        ++disturbances;
        if (waits) folder.write("slow", "1");
        return waits;
    }

    TestFolder folder;
    TuningRequest request;
    std::string slow_from;
    bool waits = true;
    int disturbances = 0;
    std::map<std::int64_t, Trial> last;
    std::vector<std::int64_t> order;
    std::optional<Tuner> tuner;
};

TEST_CASE("a lucky Trial loses the race") {
    ScriptedTuning tuning({300, 100, 200});
    tuning.folder.write("trial.2", "50");
    const auto race = tuning.run().race;
    CHECK(race.winner().config.at("v") == Value(1));
    CHECK(race.winner().time_us == 100);
    CHECK(race.default_time_us == 300);
}

TEST_CASE("the default wins when the others only seemed faster") {
    ScriptedTuning tuning({100, 110, 120, 130, 140});
    tuning.folder.write("trial.0", "900");
    CHECK(tuning.run().race.winner().config.at("v") == Value(0));
}

TEST_CASE("a stored Trial is checked again before it can win") {
    ScriptedTuning tuning({300, 100, 200});
    tuning.request.stored = {{.config = {{"v", 1}}, .time_us = 100}};
    tuning.folder.write("wrong.1", "");
    CHECK(tuning.run().race.winner().config.at("v") == Value(2));
    CHECK(tuning.last.at(1).status == Status::wrong);
}

TEST_CASE("a failure of the checker ends the tuning, and the same of a Config is its Trial") {
    ScriptedTuning tuning({300, 100});
    const std::string refusal = R"(echo '{"result":{"status":"launch_failed","evidence":"no"}}')";
    tuning.folder.write("instead.1", R"(echo '{"stage":"checking"}';)" + refusal);
    CHECK_THROWS_WITH(tuning.run(), doctest::Contains("ktune's own check failed"));
    CHECK_FALSE(tuning.last.contains(1));

    tuning.folder.write("instead.1", R"(echo '{"stage":"warming"}';)" + refusal);
    tuning.run();
    CHECK(tuning.last.at(1).status == Status::launch_failed);
}

TEST_CASE("one slow build gives no later Config more time") {
    ScriptedTuning tuning({300, 100, 200});
    tuning.request.timeout_s = 0.5;
    tuning.request.search.first = {{{"v", 1}}, {{"v", 2}}};
    tuning.folder.write("instead.1", R"(echo '{"stage":"building"}'; sleep 2.5
        echo '{"stage":"warming"}'; echo '{"result":{"time_us":100}}')");
    tuning.folder.write("instead.2", R"(echo '{"stage":"warming"}'; sleep 100)");
    tuning.run("cpu");
    CHECK(tuning.last.at(2).evidence == "no end after 8.5 s in the first run");
}

TEST_CASE("Configs are tried as their builds end, and the default keeps its place in the budget") {
    ScriptedTuning tuning(std::vector(20, 100));
    tuning.request.search.strategy = "random";
    tuning.request.budget_trials = 10;
    tuning.folder.write("build.0", "until [ -e tried.9 ]; do sleep 0.01; done");
    tuning.run();
    CHECK(tuning.order.size() == 10);
    CHECK(tuning.order.back() == 0);
}

TEST_CASE("a build that never ends holds up nothing, and costs the next tuning no builder") {
    ScriptedTuning tuning(std::vector(30, 100));
    tuning.request.search.strategy = "random";
    tuning.request.budget_trials = 12;
    tuning.request.build_timeout_s = 1e6;
    // The first two builders that are not given the default are stuck for good.
    for (int v = 1; v < 30; ++v) {
        tuning.folder.write("build." + std::to_string(v),
                            "if mkdir a 2>&- || mkdir b 2>&-; then sleep 1000000; fi");
    }
    for (const std::size_t tried : {12, 24}) {
        CHECK(tuning.run().stopped == "budget");
        CHECK(tuning.order.size() == tried);
        CHECK(std::filesystem::remove(tuning.folder.path() / "a"));
        CHECK(std::filesystem::remove(tuning.folder.path() / "b"));
    }
}

TEST_CASE("on a CPU no build runs beside a Trial") {
    ScriptedTuning tuning(std::vector(20, 100));
    for (int v = 0; v < 20; ++v) {
        tuning.folder.write("build." + std::to_string(v),
                            "touch busy.$v built; sleep 0.02; rm busy.$v");
        tuning.folder.write("instead." + std::to_string(v),
                            R"(if ls busy.* >/dev/null 2>&1; then touch noisy; fi
echo '{"result":{"time_us":100}}')");
    }
    tuning.run("cpu");
    CHECK(tuning.order.size() == 20);
    CHECK(exists(tuning.folder.path() / "built"));
    CHECK_FALSE(exists(tuning.folder.path() / "noisy"));
}

TEST_CASE("a race that was disturbed is run again") {
    ScriptedTuning tuning({300, 100});
    tuning.slow_from = "racing";
    const auto result = tuning.run();
    CHECK(tuning.disturbances == 1);
    CHECK(result.race.winner().time_us == 100);
    CHECK(result.notes.empty());
}

TEST_CASE("a disturbance that is not waited out is noted") {
    ScriptedTuning tuning({300, 100});
    tuning.slow_from = "racing";
    tuning.waits = false;
    const auto notes = tuning.run().notes;
    REQUIRE(notes.size() == 1);
    CHECK(notes[0].find("3.0 times slower than usual") != std::string::npos);
}

}  // namespace
}  // namespace ktune::service
