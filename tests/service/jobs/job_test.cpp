#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "db/sqlite.hpp"
#include "tests/support/specs.hpp"

namespace ktune::service {
namespace {

/// Background Jobs that do not wait for a quiet machine, which one that runs tests is not.
constexpr const char* eager_settings =
    "idle_load = 1\nbackground_duty = 1\nbackground_trials = 2\n";

Json twice_at(std::int64_t n, const Json& more = Json::object()) {
    Json params{{"kernel", "twice"}, {"problem", {{"n", n}}}};
    params.update(more);
    return params;
}

Json all_jobs(const TestHome& home) {
    return home.call("jobs", Json::object()).at("jobs");
}

TEST_CASE("tune carries on, retune measures afresh, and an edit hides the old results") {
    TestHome home;
    home.start();
    const auto first_id = register_twice(home, 3);
    CHECK(home.call("tune", twice_at(1024, {{"budget", 2}})).at("counts").at("ok") == 2);
    const auto early = home.call("show", twice_at(1024));
    CHECK(early.at("trials").at(0).at("config") == early.at("default_config"));
    const auto rest = home.call("tune", twice_at(1024));
    CHECK(rest.at("new_trials") == 4);
    CHECK(rest.at("stopped") == "exhausted");
    CHECK(rest.at("time_us") <= rest.at("default_time_us"));

    auto channel = home.connect();
    std::set<std::string> sources;
    const auto afresh =
        channel.call("retune", twice_at(1024, {{"progress", true}}), no_deadline, [&](const Json&) {
            sources.insert(home.call("get", twice_at(1024)).at("source").get<std::string>());
        });
    CHECK(afresh.at("new_trials") == 6);
    CHECK(sources == std::set<std::string>{"tuned"});

    register_twice(home, 4);
    CHECK(home.call("tune", twice_at(1024)).at("new_trials") == 2);
    register_twice(home, 4, "options = '-cl-mad-enable'");
    CHECK(home.call("get", twice_at(1024)).at("source") == "default");
    CHECK(home.call("get", {{"spec", first_id}}).at("problem").at("n") == 1024);
    register_twice(home, 4);

    const auto pinned = home.call("pin", twice_at(1024, {{"config", {{"tpb", 16}, {"dummy", 3}}}}));
    CHECK(pinned.at("source") == "pinned");
    CHECK(error_kind(home, "pin", twice_at(1024, {{"config", {{"tpb", 17}}}})) == "bad_input");
    CHECK(home.call("forget", twice_at(1024, {{"pins", true}})).at("pins") == 1);
    CHECK(home.call("get", twice_at(1024)).at("source") == "tuned");
    CHECK(home.call("forget", {{"kernel", "twice"}}).at("trials") == 8);
    CHECK(home.call("get", twice_at(1024)).at("source") == "default");
}

TEST_CASE("misses queue one Job a bucket, the most asked first, and behind a user's") {
    TestHome home(eager_settings + std::string("max_background_jobs = 2\nmax_miss_mb = 1"));
    home.start();
    register_twice(home);
    home.call("pause", Json::object());
    home.call("get", twice_at(1 << 20));
    home.call("get", twice_at(64, {{"queue", false}}));
    home.call("get", {{"kernel", "twice"}, {"problem", {{"data", "mine"}}}});
    CHECK(all_jobs(home).empty());

    for (const int n : {20, 20, 300, 5000, 5001, 8000}) home.call("get", twice_at(n));
    const auto status = home.call("status", Json::object());
    CHECK(status.at("misses") == 9);
    const auto& queued = status.at("jobs");
    REQUIRE(queued.size() == 2);
    CHECK(queued[0].at("problem").at("n") == 20);
    CHECK(queued[1].at("problem").at("n") == 5001);

    home.call("tune", twice_at(100'000));
    CHECK(home.call("status", Json::object()).at("jobs").size() == 2);
    home.call("resume", Json::object());
    for (const auto& job : queued) home.call("watch", job);
    const auto date = [&](int n) {
        return home.call("show", twice_at(n)).at("race").at("date_us");
    };
    CHECK(date(5001) < date(20));
    CHECK(home.call("get", twice_at(8000)).at("source") == "nearest");
    CHECK(home.call("status", Json::object()).at("jobs").empty());

    home.stop();
    home.start();
    const auto displaced = all_jobs(home).at(1);
    CHECK(displaced.at("problem").at("n") == 300);
    CHECK(displaced.at("state") == "cancelled");
}

TEST_CASE("a user's Job interrupts a background one, and a cancelled Job keeps its Trials") {
    TestHome home("idle_load = 1\nbackground_trials = 100000");
    home.start();
    register_twice(home, 50'000);
    home.call("get", twice_at(1024));
    const auto background = all_jobs(home).at(0);
    wait_until("it has a Trial", [&] { return all_jobs(home).at(0).at("trials") > 0; });
    CHECK(home.call("tune", twice_at(64, {{"budget", 1}})).at("source") == "tuned");
    const auto cancelled = home.call("cancel", background);
    CHECK(cancelled.at("state") == "cancelled");
    CHECK(home.call("show", twice_at(1024)).at("trials").size() == cancelled.at("trials"));
    CHECK(error_kind(home, "watch", background) == "cancelled");
}

TEST_CASE("a background Job waits while the processor is busy") {
    TestHome home("idle_load = 0");
    std::vector<std::unique_ptr<TestProcess>> spinners;
    while (spinners.size() < std::min(std::thread::hardware_concurrency(), 8U)) {
        spinners.push_back(std::make_unique<TestProcess>(
            std::vector<std::string>{"sh", "-c", "while :; do :; done"}));
    }
    home.start();
    register_twice(home);
    home.call("get", twice_at(1024));
    wait_until("it waits", [&] {
        return all_jobs(home).at(0).at("phase") == "waiting for the device to be idle";
    });
    CHECK(home.call("show", twice_at(1024)).at("trials").empty());
}

TEST_CASE("after a change of driver the old winner is stale, and is the first to be tried again") {
    TestHome home;
    home.start();
    register_twice(home, 4);
    const auto old = home.call("tune", twice_at(1024));
    home.stop();
    Sqlite(home.home.database()).execute("UPDATE devices SET driver = 'older', limits = NULL");
    home.start();
    const auto stale = home.call("get", twice_at(1024));
    CHECK(stale.at("source") == "stale");
    CHECK(stale.at("config") == old.at("config"));
    CHECK(home.call("list", Json::object()).at("answers").at(0).at("source") == "stale");

    const auto jobs = home.call("retune", {{"stale", true}, {"budget", 2}}).at("jobs");
    REQUIRE(jobs.size() == 1);
    home.call("watch", jobs[0]);
    const auto shown = home.call("show", twice_at(1024));
    CHECK(shown.at("answer").at("source") == "tuned");
    CHECK(std::ranges::any_of(shown.at("trials"), [&](const Json& trial) {
        return trial.at("config") == old.at("config");
    }));
    CHECK(home.call("list", Json::object()).at("answers").size() == 1);
    CHECK(home.call("retune", {{"stale", true}}).at("jobs").empty());
}

TEST_CASE("a driver that is installed while the daemon runs is found") {
    TestHome home;
    const auto vendors = home.folder.write("vendors/README", "").parent_path();
    home.environment["OCL_ICD_VENDORS"] = vendors;
    home.start();
    CHECK(error_kind(home, "get", {{"kernel", "axpy"}}) == "no_devices");
    home.folder.write("vendors/pocl.icd", file_content("/etc/OpenCL/vendors/pocl.icd"));
    wait_until("it is found", [&] {
        return error_kind(home, "get", {{"kernel", "axpy"}}) == "no error";
    });
}

TEST_CASE("two devices tune side by side, and one device takes a Job at a time") {
    TestHome home;
    home.environment["POCL_DEVICES"] = "pthread pthread";
    home.start();
    register_twice(home, 50'000);
    const auto devices = home.call("devices", Json::object()).at("devices");
    const auto last = devices.size() - 1;
    for (const auto& [n, device] : {std::pair{10, last - 1}, {20, last}, {30, last}}) {
        home.call("tune", twice_at(n, {{"device", device},
                                       {"budget", 100'000},
                                       {"strategy", "random"},
                                       {"detach", true}}));
    }
    wait_until("both have Trials", [&] {
        const auto jobs = all_jobs(home);
        return jobs[0].at("trials") > 0 && jobs[1].at("trials") > 0;
    });
    const auto jobs = all_jobs(home);
    CHECK(jobs[0].at("state") == "running");
    CHECK(jobs[1].at("state") == "running");
    CHECK(jobs[2].at("state") == "queued");
}

}  // namespace
}  // namespace ktune::service
