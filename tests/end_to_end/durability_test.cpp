#include <doctest/doctest.h>

#include <csignal>
#include <fstream>
#include <list>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <thread>

#include "db/sqlite.hpp"
#include "tests/support/specs.hpp"

namespace ktune {
namespace {

/// The living processes of that name that have this home in their environment.
std::size_t count_processes(const std::string& name, const TestHome& home) {
    const auto mark = "KTUNE_HOME=" + home.home.state.string() + '\0';
    std::size_t count = 0;
    for (const auto& process : std::filesystem::directory_iterator("/proc")) {
        if (std::isdigit(process.path().filename().string()[0]) == 0) continue;
        count += file_content(process.path() / "comm") == name + '\n' &&
                 file_content(process.path() / "environ").find(mark) != std::string::npos;
    }
    return count;
}

TEST_CASE("kill -9 loses no finished Trial and leaves no worker, and the Job resumes") {
    TestHome home;
    auto* daemon = &home.start();
    register_twice(home, 200);
    const auto job = home.call(
        "tune", {{"kernel", "twice"}, {"strategy", "random"}, {"budget", 300}, {"detach", true}});
    std::mt19937 random(6);
    Json known = Json::array();
    for (int round = 0; round < 8; ++round) {
        CAPTURE(round);
        // Every other round strikes while the Job is still starting.
        if (round % 2 == 0) {
            wait_until("there are more Trials", [&, before = known.size()] {
                known = home.call("show", {{"kernel", "twice"}}).at("trials");
                return known.size() > before || known.size() == 300;
            });
            if (round == 0) CHECK(count_processes("ktune-worker", home) > 0);
        }
        std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
        kill(daemon->pid(), SIGKILL);
        daemon->wait();
        wait_until("the workers are gone",
                   [&] { return count_processes("ktune-worker", home) == 0; });
        {
            Sqlite database(home.home.database());
            auto verdict = database.query("PRAGMA integrity_check");
            REQUIRE(verdict.next());
            CHECK(verdict.text(0) == "ok");
        }
        daemon = &home.start();
        const auto now = home.call("show", {{"kernel", "twice"}}).at("trials");
        for (const auto& trial : known) {
            CHECK(std::ranges::any_of(
                now, [&](const Json& other) { return other.at("config") == trial.at("config"); }));
        }
    }
    const auto result = home.call("watch", job);
    CHECK(result.at("counts").at("ok") == 300);
    CHECK(result.at("new_trials") == 300);
}

TEST_CASE("twenty commands that race to start the daemon end with one") {
    const TestHome home;
    std::list<TestProcess> commands;
    while (commands.size() < 20) {
        commands.emplace_back(std::vector<std::string>{built("ktune"), "get", "axpy"},
                              home.environment);
    }
    for (auto& command : commands) {
        const auto outcome = command.wait();
        CHECK_MESSAGE(outcome.status == 0, outcome.err);
    }
    wait_until("the losers are gone", [&] { return count_processes("ktuned", home) == 1; });
    CHECK(home.call("status", Json::object()).at("lookups").at("default") == 20);
}

TEST_CASE("a database that cannot be written fails the Job with the reason, and look-ups go on") {
    TestHome home;
    home.start();
    register_twice(home, 5000);
    home.call("pin", {{"kernel", "twice"}, {"config", {{"tpb", 16}}}});
    home.stop();
    std::string reason;
    SUBCASE("full") {
        home.folder.write(home.home.settings, "max_database_mb = 0.01\ntune_on_miss = false");
        reason = "database or disk is full";
    }
    SUBCASE("read-only") {
        // File modes mean nothing to root, but SQLite only reads a file whose write version it
        // lacks.
        Sqlite(home.home.database()).execute("PRAGMA wal_checkpoint(TRUNCATE)");
        std::fstream(home.home.database(), std::ios::in | std::ios::out | std::ios::binary)
            .seekp(18)
            .put(3);
        reason = "readonly database";
    }
    const auto failed = home.ktune({"tune", "twice", "n=100", "--strategy", "exhaustive"});
    CHECK(failed.status == 1);
    CHECK_MESSAGE(failed.err.find(reason) != std::string::npos, failed.err);
    CHECK(home.ktune_json({"get", "twice"}).at("source") == "pinned");
}

TEST_CASE("results outlast a deleted cache, a damaged Job and the loss of the driver") {
    TestHome home;
    home.start();
    register_twice(home);
    home.call("tune", {{"kernel", "twice"}});
    remove_all(home.home.cache);
    CHECK(home.call("retune", {{"kernel", "twice"}}).at("counts").at("ok") == 2);
    home.stop();

    Sqlite(home.home.database()).execute("UPDATE jobs SET content = '{x' WHERE id = 1");
    home.environment["OCL_ICD_VENDORS"] = home.folder.path() / "no drivers";
    CHECK(home.ktune_json({"get", "twice"}).at("source") == "tuned");
    CHECK(home.ktune({"tune", "twice"}).err.find("no OpenCL platform") != std::string::npos);
    CHECK(home.ktune_json({"jobs"}).at("jobs").size() == 1);
}

TEST_CASE("an idle daemon keeps no worker") {
    TestHome home("worker_idle_s = 0");
    home.start();
    register_twice(home);
    std::size_t most = 0;
    home.connect().call(
        "tune", {{"kernel", "twice"}, {"progress", true}}, no_deadline,
        [&](const Json&) { most = std::max(most, count_processes("ktune-worker", home)); });
    CHECK(most > 0);
    wait_until("the workers are gone", [&] { return count_processes("ktune-worker", home) == 0; });
}

}  // namespace
}  // namespace ktune
