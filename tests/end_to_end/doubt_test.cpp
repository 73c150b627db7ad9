#include <doctest/doctest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "db/sqlite.hpp"
#include "tests/support/daemon.hpp"

namespace ktune {
namespace {

/// Writes `map.toml`, whose `n * m` outputs are `value`, and `expected` in the reference if given.
void write_map(const TestHome& home, const std::string& value, const std::string& expected,
               const std::string& tables) {
    const auto kernel = [](const std::string& name, const std::string& result) {
        return "kernel void " + name +
               "(global float* y, global const float* x, uint n, uint m, int w) {\n"
               "    const uint i = get_global_id(0);\n    y[i] = " +
               result + ";\n}\n";
    };
    const auto launch = [](const std::string& name) {
        return " = [{ kernel = '" + name +
               "', args = ['y', 'x', 'uint(n)', 'uint(m)', 'int(way)'], global = ['n * m'], "
               "local = [1] }]\n";
    };
    home.folder.write("map.cl",
                      kernel("map", value) + (expected.empty() ? "" : kernel("plain", expected)));
    home.folder.write("map.toml", R"(name = "map"
source = "map.cl"
buffers.x = { role = "in", type = "float", size = "n * m" }
buffers.y = { role = "out", type = "float", size = "n * m" }
launch)" + launch("map") + (expected.empty() ? "" : "reference" + launch("plain")) +
                                      tables);
}

bool says(const std::string& text, const std::string& words) {
    return text.find(words) != std::string::npos;
}

TEST_CASE("a winner that is right for one shape alone serves no other") {
    const TestHome home;
    write_map(home, "x[i % n * (m > 1 ? n : 2) % (n * m) + i / n]",
              "x[i % n * (m > 1 && m < 16 ? 1 : m > 1 ? m : 2) % (n * m) + i / n]",
              "problem = { n = 32, m = 32 }\nparams.way = [0]");
    CHECK(home.ktune_json({"tune", "map.toml"}).at("exact_only") == true);
    CHECK(home.ktune_json({"get", "map", "n=16", "m=64"}).at("source") == "default");

    CHECK(says(home.ktune_json({"tune", "map", "m=1"}).at("notes").dump(), "at m=3 "));
    CHECK(home.ktune_json({"get", "map", "m=4"}).at("source") == "default");
}

TEST_CASE("a Config that was wrong at one size is said to be so when it wins or is pinned") {
    const TestHome home;
    const std::string sizes = "problem = { n = 64, m = 1 }\n";
    write_map(home, "w == 1 && n == 80 ? 0 : x[i]", "x[i]", sizes + "params.way = [0, 1]");
    home.ktune_json({"pin", "map.toml", "n=80", "--set", "way=1"});
    CHECK(says(home.ktune_json({"tune", "map", "n=80"}).at("notes").dump(), "ended as `wrong`"));

    write_map(home, "w == 1 && n == 80 ? 0 : x[i]", "x[i]", sizes + "params.way = [1]");
    const auto tuned = home.ktune_json({"tune", "map.toml"});
    CHECK(tuned.at("exact_only") == true);
    CHECK(says(tuned.at("notes").dump(), "its Trial at another size has failed"));
}

TEST_CASE("expected values that are tiny still check, and those that are NaN are refused") {
    const TestHome home;
    const std::string tables = "problem = { n = 64, m = 1 }\nparams.way = [0, 1, 2]";
    write_map(home, "x[i] * (w == 0 ? 1e-6f : w == 1 ? 1.00001e-6f : 0)", "", tables);
    const auto counts = home.ktune_json({"tune", "map.toml"}).at("counts");
    CHECK(counts.at("ok") == 2);
    CHECK(counts.at("wrong") == 1);

    write_map(home, "sqrt(-1 - x[i])", "", tables);
    const auto refused = home.ktune({"tune", "map.toml"});
    CHECK(refused.status == 1);
    CHECK_MESSAGE(says(refused.err, "all its values are NaN"), refused.err);
}

TEST_CASE("mending a wrong default overturns what it judged") {
    const TestHome home;
    const auto tune_with = [&](const std::string& ways) {
        write_map(home, "(w == 0 ? 3 : 2) * x[i]", "",
                  "problem = { n = 64, m = 1 }\nparams.way = " + ways);
        return home.ktune_json({"tune", "map.toml"});
    };
    CHECK(tune_with("[0, 1, 2]").at("config").at("way") == 0);
    CHECK(tune_with("[1, 2, 0]").at("counts").at("ok") == 2);
    CHECK(home.ktune_json({"get", "map"}).at("config").at("way") != 0);
}

TEST_CASE("a default that took the machine down as the reference is not run again") {
    TestHome home;
    auto& daemon = home.start();
    write_map(home, "0; while (((volatile global const float*)x)[i] < 9) {}", "",
              "problem = { n = 1, m = 1 }\nparams.way = [0, 1]");
    const auto job = home.ktune_json({"tune", "map.toml", "--detach"});
    Sqlite database(home.home.database());
    wait_until("the launch is recorded",
               [&] { return database.integer("SELECT count(*) FROM launches") == 1; });
    kill(daemon.pid(), SIGKILL);
    daemon.wait();
    database.execute("UPDATE launches SET boot = 'earlier'");
    const auto resumed = home.ktune({"watch", job.at("job").dump()});
    CHECK(resumed.status == 1);
    CHECK_MESSAGE(says(resumed.err, "the machine went down"), resumed.err);
}

}  // namespace
}  // namespace ktune
