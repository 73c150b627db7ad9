#include "db/trials.hpp"

#include <doctest/doctest.h>

#include "db/schema.hpp"
#include "tests/support/folder.hpp"

namespace ktune {
namespace {

struct Stored {
    TestFolder folder;
    Sqlite database = open_database(folder.path() / "ktune.db", 0);

    ProblemRow row(int n, const char* dtype = "float", const char* driver = "1") {
        return problem_row(database, {"k'; DROP TABLE trials; --",
                                      "hash",
                                      {"p", "v", "gpu", 4, driver},
                                      {{"n", n}, {"dtype", dtype}}});
    }

    void crown(ProblemRow row, int tpb, std::int64_t date_us) {
        store_race(database, row,
                   {.entries = {{.config = {{"tpb", tpb}}, .time_us = 2}},
                    .checked_against = "reference",
                    .date_us = date_us});
    }

    std::optional<Winner> winner(ProblemRow row) {
        std::optional<Winner> found;
        each_stored_problem(database, {.row = row},
                            [&](StoredProblem&& stored) { found = stored.winner; });
        return found;
    }
};

TEST_CASE("stored text is JSON with sorted keys and no spaces") {
    const Values values{{"n", -3}, {"f", 2.0}, {"b", true}, {"a\"", "x\\\né"}, {"s", "float"}};
    CHECK(stored_text(values) == R"({"a\"":"x\\\né","b":true,"f":2.0,"n":-3,"s":"float"})");
    CHECK(stored_values(stored_text(values)) == values);
    CHECK(stored_text({}) == "{}");
}

TEST_CASE_FIXTURE(Stored, "a Trial comes back as it was stored, and replaces its Config's last") {
    const Config config{{"tpb", 64}, {"scale", 2.0}, {"fused", true}, {"mode", "a\"b"}};
    store_trial(database, row(1), {.config = config, .time_us = 1.5, .date_us = 1});
    const Trial later{config, Status::build_failed, 0, 3, std::string("log\0\xff", 5),
                      2,      {1, config}};
    store_trial(database, row(1), later);
    CHECK(stored_trials(database, row(1)) == std::vector{later});
    CHECK(stored_trials(database, row(2)).empty());
}

TEST_CASE_FIXTURE(Stored, "the newest race names the winner, in whatever order races are stored") {
    crown(row(1), 64, 20);
    crown(row(1), 32, 10);
    CHECK(winner(row(1)).value().config == R"({"tpb":64})");
    crown(row(1), 16, 30);
    CHECK(winner(row(1)).value().config == R"({"tpb":16})");
    CHECK(stored_races(database, row(1)).size() == 3);
}

TEST_CASE_FIXTURE(Stored, "a race comes back with all that it rested on") {
    const Race race{.entries = {{.config = {{"tpb", 64}}, .time_us = 2}},
                    .checked_against = "default",
                    .date_us = 5,
                    .basis = {1, {{"tpb", 32}}},
                    .constraints = "c0ffee",
                    .range = SizeRange{{{"n", 7}}, {{"n", 131}}},
                    .launches = {{"fold", 0.75}, {"finish", 0.25}}};
    store_race(database, row(1), race);
    CHECK(stored_races(database, row(1)) == std::vector{race});
}

TEST_CASE_FIXTURE(Stored,
                  "a Config that was running counts as crashed only if the machine went down") {
    store_launch(database, row(1), {{"tpb", 64}}, "earlier boot");
    store_launch(database, row(2), {{"tpb", 64}}, "this boot");
    store_launch(database, row(3), {{"tpb", 64}}, "earlier boot");
    store_trial(database, row(3), {.config = {{"tpb", 64}}, .time_us = 1});
    close_launches(database, "this boot", 9);
    CHECK(stored_trials(database, row(1)).at(0).status == Status::crashed);
    CHECK(stored_trials(database, row(2)).empty());
    CHECK(stored_trials(database, row(3)).at(0).status == Status::ok);
    close_launches(database, "next boot", 10);
    CHECK(stored_trials(database, row(2)).empty());
}

}  // namespace
}  // namespace ktune
