#include "db/schema.hpp"

#include <doctest/doctest.h>

#include "db/jobs.hpp"
#include "db/kernels.hpp"
#include "db/trials.hpp"
#include "tests/support/folder.hpp"

namespace ktune {
namespace {

constexpr std::int64_t ext4 = 0xef53;
constexpr std::int64_t nfs = 0x6969;

std::string refusal_of(const std::filesystem::path& path) {
    try {
        std::ignore = open_database(path, ext4);
    } catch (const Error& error) {
        return error.what();
    }
    return "opened";
}

std::string journal_mode(Sqlite& database) {
    auto rows = database.query("PRAGMA journal_mode");
    rows.next();
    return rows.text(0);
}

std::string schema_text(Sqlite& database) {
    std::string text;
    auto rows = database.query("SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name");
    while (rows.next()) text += rows.text(0) + '\n';
    return text;
}

TEST_CASE("a database uses WAL, but not on a network file system") {
    const TestFolder folder;
    const auto path = folder.path() / "ktune.db";
    {
        auto local = open_database(path, ext4);
        CHECK(journal_mode(local) == "wal");
    }
    auto moved = open_database(path, nfs);
    CHECK(journal_mode(moved) == "delete");
}

TEST_CASE("a database of each schema version opens whole") {
    const TestFolder folder;
    auto newest = open_database(folder.path() / "new.db", ext4);
    for (std::size_t version = 1; version <= migrations().size(); ++version) {
        CAPTURE(version);
        const auto name = std::to_string(version);
        Sqlite(folder.path() / name)
            .execute(file_content(source_folder() / "tests/db/versions" / (name + ".sql")));
        auto database = open_database(folder.path() / name, ext4);
        CHECK(schema_text(database) == schema_text(newest));

        const auto kernels = stored_kernels(database);
        REQUIRE(kernels.size() == 2);
        const auto spec = parse_spec(kernels[0].files);
        CHECK(spec.hash == kernels[0].hash);
        CHECK(spec.id == kernels[0].spec);
        CHECK(kernels[1].constraints == std::vector<std::string>{"tile <= 2"});

        std::vector<StoredProblem> stored_rows;
        each_stored_problem(database, {},
                            [&](StoredProblem&& stored) { stored_rows.push_back(stored); });
        REQUIRE(stored_rows.size() == 3);
        CHECK(stored_rows[0].winner.value().checked_against == "reference");
        CHECK(stored_trials(database, stored_rows[0].row).size() == 2);
        CHECK(stored_rows[1].pin == R"({"tpb":16})");
        CHECK(stored_rows[2].winner.value().config == R"({"tile":2})");
        CHECK(stored_rows[2].winner.value().time_us == 5);
        CHECK(stored_jobs(database).size() == 1);
    }
}

TEST_CASE("a migration backs up first, and one that fails changes nothing") {
    const TestFolder folder;
    const auto path = folder.path() / "ktune.db";
    {
        auto database = open_database(path, ext4);
        store_job(database, 7, false, "kept");
    }
    const auto version = std::ssize(migrations());
    auto steps = migrations();
    steps.emplace_back("UPDATE jobs SET content = 'migrated'; no such statement");
    CHECK_THROWS_AS(std::ignore = open_database(path, ext4, steps), Error);
    CHECK(Sqlite(path).integer("PRAGMA user_version") == version);

    steps.back() = "UPDATE jobs SET content = content || ' and migrated'";
    auto migrated = open_database(path, ext4, steps);
    CHECK(migrated.integer("PRAGMA user_version") == version + 1);
    CHECK(stored_jobs(migrated) == std::vector<std::string>{"kept and migrated"});
    auto backup = open_database(path.string() + ".v" + std::to_string(version) + ".backup", ext4);
    CHECK(stored_jobs(backup) == std::vector<std::string>{"kept"});
}

TEST_CASE("a database that is newer, foreign or corrupt is refused untouched") {
    const TestFolder folder;
    const auto path = folder.path() / "ktune.db";
    std::string reason;
    SUBCASE("newer") {
        open_database(path, ext4).execute("PRAGMA user_version = 999");
        reason = "a newer ktune wrote this database (schema version 999";
    }
    SUBCASE("another program's") {
        Sqlite(path).execute("CREATE TABLE recipes (name)");
        reason = "not a database of ktune's";
    }
    SUBCASE("no database at all") {
        folder.write(path, std::string(5000, 'x'));
        reason = "corrupt";
    }
    SUBCASE("a page overwritten") {
        std::ignore = open_database(path, ext4);
        folder.write(path, file_content(path).replace(8192, 4096, 4096, 'x'));
        reason = "corrupt";
    }
    const auto before = file_content(path);
    const auto refusal = refusal_of(path);
    CHECK_MESSAGE(refusal.find(reason) != std::string::npos, refusal);
    CHECK(file_content(path) == before);
}

}  // namespace
}  // namespace ktune
