#include <doctest/doctest.h>

#include "tests/clients/c/fixtures.hpp"

namespace ktune {
namespace {

Json card(const std::string& name, const std::string& driver = "1") {
    return {{"platform", "P"},
            {"vendor", "V"},
            {"name", name},
            {"compute_units", 4},
            {"driver", driver}};
}

Json labelled(const std::string& name) {
    return {{"platform", ""}, {"vendor", ""}, {"name", name}, {"compute_units", 0}, {"driver", ""}};
}

/// A line whose Config is `tpb`, with `changes` to its fields.
std::string snapshot_line(int tpb, const Json& changes) {
    Json line{{"kernel", "k"},
              {"latest", true},
              {"specs", {"new"}},
              {"device", card("Big GPU")},
              {"problem", {{"n", 1000}, {"dtype", "float"}}},
              {"optional", {"dtype"}},
              {"answer", {{"config", {{"tpb", tpb}}}, {"source", "tuned"}, {"time_us", 2.5}}}};
    line.update(changes);
    return to_line(line);
}

std::string snapshot_head() {
    auto cpu = card("Small CPU");
    auto gpu = card("Big GPU");
    cpu.update({{"index", 0}, {"default", false}});
    gpu.update({{"index", 1}, {"default", true}});
    return to_line({{"snapshot", 1}, {"devices", {cpu, gpu}}});
}

Client frozen_at(const std::string& content) {
    const TestFolder folder;
    const ScopedVariables variables(Environment{{"KTUNE_SNAPSHOT", folder.write("s", content)}});
    return {};
}

int tpb_for(const Client& client, const Json& params) {
    return tpb_of(Query(ktune_prepare_json(client.handle(), params.dump().c_str(), nullptr)));
}

}  // namespace

TEST_CASE("a snapshot serves only the line of the same kernel, device and Problem") {
    const auto client = frozen_at(
        snapshot_head() + snapshot_line(1, {{"latest", false}, {"specs", {"old"}}}) +
        snapshot_line(2, {{"device", card("Big GPU", "0")}}) + snapshot_line(3, Json::object()) +
        snapshot_line(4, {{"device", card("Small CPU")}}) +
        snapshot_line(5, {{"problem", {{"n", 1000}, {"dtype", "int"}}}, {"optional", {}}}) +
        snapshot_line(6, {{"problem", {{"n", 1000}, {"data", "a\"}:7"}}}, {"optional", {}}}) +
        snapshot_line(7, {{"problem", {{"n", 64}, {"m", 64}}}, {"device", card("Small CPU")}}) +
        snapshot_line(8, {{"problem", {{"n", 512}}}, {"optional", {"n"}}}));
    const auto tpb = [&](const Problem& problem, const Device& device = {}) {
        return client.get("k", problem, device).value("tpb", -1);
    };
    CHECK(tpb({{"n", 1000}}) == 3);
    CHECK(tpb({{"n", 1e3}, {"dtype", "float"}}, 1) == 3);
    CHECK(tpb({{"n", "10^3"}}, "gpu") == 3);
    CHECK(tpb({{"n", 1000}}, 0) == 4);
    CHECK(tpb({{"n", 1000}, {"dtype", "int"}}) == 5);
    CHECK(tpb({{"n", 1000}, {"data", "a\"}:7"}}) == 6);
    CHECK(tpb({{"n", 64}, {"m", 64}}, 0) == 7);
    CHECK(tpb({}) == 8);
    CHECK(tpb_for(client, {{"spec", "old"}, {"problem", {{"n", 1000}}}}) == 1);
    CHECK(tpb_for(client, {{"kernel", "k"},
                           {"problem", {{"n", 1000}}},
                           {"device", card("Big GPU", "0")}}) == 2);

    CHECK(tpb({{"n", 100}}) == -1);
    CHECK(tpb({{"n", 1000}}, 2) == -1);
    CHECK(tpb({{"n", 1000}}, "PU") == -1);
    CHECK(tpb({{"n", 1000}, {"m", 1}}) == -1);
    CHECK(tpb({{"n", 64}, {"m", 64}}) == -1);
    CHECK(tpb_for(client, {{"spec", "other"}, {"problem", {{"n", 1000}}}}) == -1);
    CHECK(client.kernels() == std::vector<std::string>{"k"});
}

TEST_CASE("the daemon and its snapshot agree on each of the shared cases") {
    const auto cases =
        Json::parse(file_content(source_folder() / "tests/clients/lookup_cases.json"));
    ClientHome home;
    home.start();
    for (const auto& request : cases.at("requests")) home.call(request[0], request[1]);
    const Client live;
    const auto frozen = frozen_at(file_content(home.home.snapshot()));
    for (const auto& lookup : cases.at("lookups")) {
        CAPTURE(lookup.dump());
        for (const auto* client : {&live, &frozen}) {
            const Query query(
                ktune_prepare_json(client->handle(), lookup[1].dump().c_str(), nullptr));
            CAPTURE(client == &live);
            CHECK((query.get().source() == "pinned" ? Json(tpb_of(query)) : Json()) == lookup[0]);
        }
    }
}

TEST_CASE("a Study's only device need not be named") {
    const auto one = snapshot_head() + snapshot_line(1, {{"device", labelled("A100")}});
    CHECK(frozen_at(one).get("k", {{"n", 1000}}).value("tpb", -1) == 1);
    const auto client = frozen_at(one + snapshot_line(2, {{"device", labelled("H100")}}));
    CHECK(client.get("k", {{"n", 1000}}).value("tpb", -1) == -1);
    CHECK(client.get("k", {{"n", 1000}}, "H100").value("tpb", -1) == 2);
}

TEST_CASE("a snapshot that was saved by another program, or cut short, still serves") {
    auto line = snapshot_line(3, Json::object());
    line.replace(line.find("\"problem\":"), 10, "\"problem\": ");
    line.insert(line.size() - 1, "\r");
    const auto client = frozen_at("\xEF\xBB\xBF" + snapshot_head() + "\n" + line +
                                  R"({"kernel":"k","problem":{"n":1000,"m":)");
    CHECK(client.get("k", {{"n", 1000}}).value("tpb", -1) == 3);
}

TEST_CASE("a file that is no snapshot is named in the error") {
    CHECK(frozen_at("").get("k").error().ends_with("/s: not a ktune snapshot"));
    CHECK(frozen_at("SQLite format 3").get("k").error().ends_with("/s: not a ktune snapshot"));
    CHECK(frozen_at("{\"snapshot\":2}").get("k").error().ends_with("upgrade libktune"));
}

TEST_CASE("a param is given only in a type that holds it") {
    const Json config{{"i", 300}, {"f", 0.5}, {"b", true}, {"s", "wide"}, {"minus", -1}};
    const auto line = snapshot_line(0, {{"answer", {{"config", config}, {"time_us", 2.5}}}});
    const auto answer = frozen_at(snapshot_head() + line).get("k", {{"n", 1000}});
    CHECK(answer.params() == std::vector<std::string>{"b", "f", "i", "minus", "s"});
    CHECK(answer.time_us() == 2.5);
    CHECK(answer.value("i", 0.0) == 300);
    CHECK(answer.value("i", "") == "300");
    CHECK(answer.value("i", std::uint8_t{9}) == 9);
    CHECK(answer.value("f", 0.0) == 0.5);
    CHECK(answer.value("f", 9) == 9);
    CHECK(answer.value("b", false));
    CHECK(answer.value("s", "") == "wide");
    CHECK(answer.value("s", 9) == 9);
    CHECK(answer.value("minus", 9) == -1);
    CHECK(answer.value("minus", std::size_t{9}) == 9);
}

}  // namespace ktune
