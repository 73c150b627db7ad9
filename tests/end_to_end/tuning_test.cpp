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

/// Writes `scale.toml`, a kernel of that body with those further tables.
void write_scale(const TestHome& home, const std::string& body, const std::string& tables) {
    home.folder.write("scale.cl",
                      "kernel void scale(global int* y, global const int* x, uint n) {\n"
                      "    const size_t i = get_global_id(0);\n" +
                          body + "\n}\n");
    home.folder.write("scale.toml", R"toml(
name = "scale"
source = "scale.cl"
problem.n = 256
buffers.x = { role = "in", type = "int", size = "n", fill = "integers" }
buffers.y = { role = "out", type = "int", size = "n" }
)toml" + tables);
}

TEST_CASE("a winner that fails at an awkward size serves its own size only") {
    const TestHome home;
    write_scale(home, "if (i < n) y[i] = 2 * x[i];", R"toml(
params.tpb = [8]
launch = [{ kernel = "scale", args = ["y", "x", "uint(n)"], groups = ["n // tpb"], local = ["tpb"] }]
reference = [{ kernel = "scale", args = ["y", "x", "uint(n)"], global = ["n"] }]
)toml");
    const auto tuned = home.ktune({"tune", "scale.toml"});
    CHECK((tuned.out + tuned.err).find("this exact size only") != std::string::npos);
    CHECK(home.ktune_json({"get", "scale", "n=256"}).at("source") == "tuned");
    CHECK(home.ktune_json({"get", "scale", "n=250"}).at("source") == "default");
}

TEST_CASE("sizes that a constraint allows are awkward enough, and a doubtful default is named") {
    const TestHome home;
    write_scale(home, "y[i] = (way == 0 ? 3 : 2) * x[i];", R"toml(
constraints = ["n % 32 == 0"]
params.way = [0, 1, 2]
launch = [{ kernel = "scale", args = ["y", "x", "uint(n)"], global = ["n"], local = [16] }]
)toml");
    const auto tuned = home.ktune_json({"tune", "scale.toml"});
    CHECK(tuned.at("exact_only") == false);
    CHECK(tuned.at("counts").at("wrong") == 2);
    CHECK(tuned.at("notes").dump().find("2 Configs agree with each other") != std::string::npos);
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
