#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "tests/support/specs.hpp"

namespace ktune {
namespace {

/// `n:tpb` of each line, and `!` where the bare name no longer means its version.
std::multiset<std::string> snapshot_entries(const TestHome& home) {
    std::istringstream file(file_content(home.home.snapshot()));
    std::string text;
    std::getline(file, text);
    REQUIRE(Json::parse(text).contains("devices"));
    std::multiset<std::string> entries;
    while (std::getline(file, text)) {
        const auto line = Json::parse(text);
        // A built-in that has changed since a release has its pins for that version too.
        if (line["kernel"] == "reduce" && line["latest"] == false) continue;
        entries.insert(line["problem"]["n"].dump() + ":" + line["answer"]["config"]["tpb"].dump() +
                       (line["latest"] ? "" : "!"));
    }
    return entries;
}

}  // namespace

TEST_CASE("the snapshot has each Answer once after every change, even if it was tampered with") {
    using Entries = std::multiset<std::string>;
    TestHome home;
    home.start();
    register_twice(home);
    const auto pin = [&](const char* kernel, int n, int tpb) {
        home.call("pin", {{"kernel", kernel}, {"problem", {{"n", n}}}, {"config", {{"tpb", tpb}}}});
    };
    pin("twice", 1, 8);
    pin("reduce", 20, 32);
    pin("twice", 300, 8);
    pin("reduce", 20, 256);
    pin("twice", 1, 16);
    CHECK(snapshot_entries(home) == Entries{"1:16", "20:256", "300:8"});

    register_twice(home, 1, "options = \"-DEDITED\"");
    CHECK(snapshot_entries(home) == Entries{"1:16!", "20:256", "300:8!"});
    register_twice(home);

    home.folder.write(home.home.snapshot(), "\n" + file_content(home.home.snapshot()));
    pin("reduce", 4000, 64);
    CHECK(snapshot_entries(home) == Entries{"1:16", "20:256", "300:8", "4000:64"});
    std::filesystem::remove(home.home.snapshot());
    pin("twice", 300, 16);
    CHECK(snapshot_entries(home) == Entries{"1:16", "20:256", "300:16", "4000:64"});
}

}  // namespace ktune
