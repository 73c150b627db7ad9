#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/support/daemon.hpp"

namespace ktune {
namespace {

TEST_CASE("a winner outlives the daemon, and serves the sizes near it") {
    const TestHome home;
    const auto tuned = home.ktune_json({"tune", "reduce", "n=8192", "dtype=int", "--budget", "4"});
    CHECK(tuned.at("counts").at("ok") == 4);
    CHECK(tuned.at("time_us") <= tuned.at("default_time_us"));
    REQUIRE(home.ktune({"stop"}).status == 0);

    const auto exact = home.ktune_json({"get", "reduce", "n=8192", "dtype=int"});
    CHECK(exact.at("source") == "tuned");
    CHECK(exact.at("config") == tuned.at("config"));
    const auto near = home.ktune_json({"get", "reduce", "n=10000", "dtype=int"});
    CHECK(near.at("source") == "nearest");
    CHECK(near.at("tuned_for").at("n") == 8192);
    CHECK(home.ktune_json({"get", "reduce", "n=8192", "dtype=float"}).at("source") == "default");
}

TEST_CASE("each kind of bad Config gets its status, and a correct one wins") {
    const TestHome home;
    home.folder.write("faulty.cl", R"(
float slowly(float value) {
    for (int step = 0; step < 200; ++step) value = sin(value) + 1;
    return value;
}

kernel void plain(global float* y, global const float* x) {
    y[get_global_id(0)] = slowly(x[get_global_id(0)]);
}

kernel void faulty(global float* y, global const float* x) {
    const size_t i = get_global_id(0);
#if defined(fault_shortcut)
    y[i] = x[i];
#else
    y[i] = slowly(x[i]);
#endif
#if defined(fault_syntax)
    this is no OpenCL;
#elif defined(fault_crash)
    y[i + (1L << 45)] = 0;
#elif defined(fault_hang)
    while (((volatile global const float*)x)[i] < 1e30f) {}
#elif defined(fault_overrun)
    if (i == 0) y[get_global_size(0)] = 0;
#endif
})");
    home.folder.write("faulty.toml", R"toml(
name = "faulty"
source = "faulty.cl"
[problem]
n = 512
[params]
fault = ["none", "shortcut", "syntax", "crash", "hang", "overrun", "harmless"]
[buffers]
x = { role = "in", type = "float", size = "n" }
y = { role = "out", type = "float", size = "n" }
[[launch]]
kernel = "faulty"
args = ["y", "x"]
global = ["n"]
[[reference]]
kernel = "plain"
args = ["y", "x"]
global = ["n"]
)toml");
    const auto tuned = home.ktune_json({"tune", "faulty.toml", "--timeout", "2s"});
    const std::string winner = tuned.at("config").at("fault");
    CHECK((winner == "none" || winner == "harmless"));

    std::map<std::string, std::string> statuses;
    const auto shown = home.ktune_json({"show", "faulty"});
    for (const auto& trial : shown.at("trials")) {
        statuses[trial.at("config").at("fault")] = trial.at("status");
        CHECK(trial.contains("evidence") == (trial.at("status") != "ok"));
    }
    CHECK(Json(statuses) == Json{{"none", "ok"},
                                 {"harmless", "ok"},
                                 {"shortcut", "wrong"},
                                 {"syntax", "build_failed"},
                                 {"crash", "crashed"},
                                 {"hang", "timeout"},
                                 {"overrun", "wrong"}});
}

TEST_CASE("a program that asks for an untuned size gets default, and later tuned") {
    TestHome home("idle_load = 1\nbackground_trials = 3");
    home.start();
    const auto ask = [&] {
        const auto outcome = run_program({built("example_lookup"), "3000"}, home.environment);
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        return outcome.out;
    };
    std::ignore = home.call("devices", Json::object());
    CHECK(ask().find("default") != std::string::npos);
    const auto jobs = home.call("jobs", Json::object()).at("jobs");
    REQUIRE(jobs.size() == 1);
    home.call("watch", jobs[0]);
    CHECK(ask().find("tuned") != std::string::npos);
}

}  // namespace
}  // namespace ktune
