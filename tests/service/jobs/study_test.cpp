#include <doctest/doctest.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/specs.hpp"

namespace ktune::service {
namespace {

Json small_study() {
    return Json::parse(R"({"name": "mine", "device": "my rig", "problem": {"n": 4096},
        "params": {"tpb": [32, 64, 128], "vpt": [1, 2]}, "constraints": ["tpb * vpt <= 128"]})");
}

/// Tells up to `most` Trials, and returns their Configs. tpb=128 is wrong, and 64 x 2 the fastest.
std::vector<Json> drive_study(Channel& channel, const Json& study, std::size_t most = 100) {
    std::vector<Json> tried;
    while (tried.size() < most) {
        auto asked = channel.call("study.ask", {{"study", study}});
        if (asked.value("done", false)) break;
        const auto config = tried.emplace_back(asked.at("config"));
        asked["study"] = study;
        if (config.at("tpb") == 128) asked["status"] = "wrong";
        asked["time_us"] = 1280.0 / config.at("tpb").get<int>() / config.at("vpt").get<int>();
        channel.call("study.tell", asked);
    }
    return tried;
}

TEST_CASE("a Study tries each allowed Config once, and its winner is served under its name") {
    TestHome home;
    home.start();
    auto channel = home.connect();
    const auto study = channel.call("study.open", small_study()).at("study");
    const auto tried = drive_study(channel, study);
    CHECK(tried.at(0) == Json{{"tpb", 32}, {"vpt", 1}});
    CHECK(tried.size() == 5);
    CHECK(std::set(tried.begin(), tried.end()).size() == 5);
    const auto result = channel.call("study.close", {{"study", study}});
    CHECK(result.at("config") == Json{{"tpb", 64}, {"vpt", 2}});
    CHECK(result.at("checked_against") == "client");
    CHECK(result.at("default_time_us") == 40);
    CHECK(result.at("counts").at("wrong") == 1);
    CHECK(error_kind(home, "study.ask", {{"study", study}}) == "unknown_study");

    Json query{{"kernel", "mine"}, {"device", "my rig"}, {"problem", {{"n", "2^12"}}}};
    CHECK(home.call("get", query).at("time_us") == 10);
    CHECK(home.call("show", {{"kernel", "mine"}}).at("trials").size() == 5);
    query["problem"]["n"] = 5000;
    CHECK(home.call("get", query).at("source") == "default");

    auto vouched = small_study();
    vouched["any_size"] = true;
    const auto again = channel.call("study.open", vouched);
    CHECK(again.at("stored") == 5);
    CHECK(drive_study(channel, again.at("study")).empty());
    channel.call("study.close", {{"study", again.at("study")}});
    CHECK(home.call("get", query).at("source") == "nearest");
    query["device"] = "another rig";
    CHECK(home.call("get", query).at("config").empty());

    vouched["version"] = 2;
    CHECK(channel.call("study.open", vouched).at("stored") == 0);
}

TEST_CASE("a Study loses no told Trial when its client or the daemon vanishes") {
    TestHome home;
    auto& daemon = home.start();
    {
        auto channel = home.connect();
        drive_study(channel, channel.call("study.open", small_study()).at("study"), 2);
    }
    wait_until("the best is served", [&] {
        return home.call("get", {{"kernel", "mine"}}).at("source") == "tuned";
    });
    auto channel = home.connect();
    drive_study(channel, channel.call("study.open", small_study()).at("study"), 1);
    kill(daemon.pid(), SIGKILL);
    daemon.wait();
    home.start();
    channel = home.connect();
    CHECK(drive_study(channel, channel.call("study.open", small_study()).at("study")).size() == 2);
}

TEST_CASE("a Study starts from another Study of its name") {
    TestHome home;
    home.start();
    auto channel = home.connect();
    Json open{
        {"name", "bowl"}, {"device", "first"}, {"columns", {"x", "y"}}, {"strategy", "exhaustive"}};
    for (int place = 0; place < 400; ++place)
        open["candidates"].push_back({place % 20, place / 20});
    const auto search = [&] {
        const auto study = channel.call("study.open", open).at("study");
        for (Json asked;
             !(asked = channel.call("study.ask", {{"study", study}})).contains("done");) {
            const int x = asked["config"]["x"];
            const int y = asked["config"]["y"];
            const int time_us = x == 13 && y == 7 ? 1 : 100 + (x * 37 + y * 11) % 23;
            channel.call("study.tell",
                         {{"study", study}, {"trial", asked["trial"]}, {"time_us", time_us}});
        }
        return channel.call("study.close", {{"study", study}});
    };
    CHECK(search().at("time_us") == 1);
    open.update({{"device", "second"}, {"strategy", "model"}, {"budget", 5}});
    const auto warm = search();
    CHECK(warm.at("time_us") == 1);
    CHECK(warm.at("counts").at("ok") == 5);
}

TEST_CASE("a bad Study is refused with its cause") {
    TestHome home("max_studies = 1");
    home.start();
    const auto kind_with = [&](const Json& changes) {
        auto open = small_study();
        open.update(changes);
        return error_kind(home, "study.open", open);
    };
    CHECK(kind_with({{"name", "reduce"}}) == "bad_input");
    CHECK(kind_with({{"params", {{"tpb", Json::array()}}}}) == "bad_input");
    CHECK(kind_with({{"constraints", {"tpb > 1000"}}}) == "empty_space");
    CHECK(kind_with({{"strategy", "genetic"}}) == "bad_input");
    CHECK(kind_with({{"budget", -1}}) == "bad_input");

    auto channel = home.connect();
    const auto study = channel.call("study.open", small_study()).at("study");
    CHECK(kind_with(Json::object()) == "limit");
    const auto trial = channel.call("study.ask", {{"study", study}}).at("trial");
    const auto tell = [&](const Json& number, const Json& time_us) {
        return error_kind(home, "study.tell",
                          {{"study", study}, {"trial", number}, {"time_us", time_us}});
    };
    CHECK(tell(trial, 0) == "bad_input");
    CHECK(tell(99, 1) == "bad_input");
    CHECK(tell(trial, 1) == "no error");
    CHECK(tell(trial, 1) == "bad_input");
}

}  // namespace
}  // namespace ktune::service
