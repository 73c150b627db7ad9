#include "db/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tuner/base/error.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune {
namespace {

constexpr std::int64_t application_id = 0x6b74756e;  // "ktun"

/// Checking a larger file would hold up the start. Its faults show when their pages are read.
constexpr std::uintmax_t largest_checked_bytes = 16 << 20;

// Problems and Configs are JSON objects with sorted keys, so equal ones are equal text.
constexpr const char* schema_version_1 = R"(
CREATE TABLE devices (
    id INTEGER PRIMARY KEY,
    platform TEXT NOT NULL,
    vendor TEXT NOT NULL,
    name TEXT NOT NULL,
    compute_units INTEGER NOT NULL,
    driver TEXT NOT NULL,
    limits TEXT,  -- NULL for a label
    UNIQUE (name, platform, vendor, compute_units, driver)
);
CREATE TABLE kernels (
    spec TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    hash TEXT NOT NULL,
    kind TEXT NOT NULL,
    definition TEXT NOT NULL,
    registered_us INTEGER NOT NULL
);
CREATE TABLE problems (
    id INTEGER PRIMARY KEY,
    kernel TEXT NOT NULL,
    hash TEXT NOT NULL,
    device INTEGER NOT NULL REFERENCES devices,
    problem TEXT NOT NULL,
    inputs TEXT,   -- buffer: content hash
    pin TEXT,
    race INTEGER,  -- the newest, unless a later Trial has overturned its winner
    exact_only INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kernel, hash, problem, device)
);
CREATE TABLE trials (
    problem INTEGER NOT NULL REFERENCES problems ON DELETE CASCADE,
    config TEXT NOT NULL,
    status TEXT NOT NULL,
    time_us REAL,
    repeats INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    date_us INTEGER NOT NULL,
    PRIMARY KEY (problem, config)
) WITHOUT ROWID;
CREATE INDEX failed_trials ON trials (config, date_us) WHERE status != 'ok';
CREATE TABLE races (
    id INTEGER PRIMARY KEY,
    problem INTEGER NOT NULL REFERENCES problems ON DELETE CASCADE,
    date_us INTEGER NOT NULL,
    config TEXT NOT NULL,  -- of the winner
    time_us REAL NOT NULL,
    default_time_us REAL,
    checked_against TEXT NOT NULL,
    exact_only INTEGER NOT NULL,
    entries TEXT NOT NULL
);
CREATE INDEX races_by_problem ON races (problem, date_us);
CREATE INDEX races_by_winner ON races (config);
CREATE TABLE launches (  -- Configs that are on a device now
    problem INTEGER PRIMARY KEY REFERENCES problems ON DELETE CASCADE,
    config TEXT NOT NULL,
    boot TEXT NOT NULL
);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    ended INTEGER NOT NULL,
    content TEXT NOT NULL
);
)";

// Verdicts say what they rested on. What they leave to serve is worked out in memory.
constexpr const char* schema_version_2 = R"(
ALTER TABLE trials ADD checks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trials ADD judge TEXT NOT NULL DEFAULT '';
ALTER TABLE trials ADD imported INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trials ADD resources TEXT NOT NULL DEFAULT '';
ALTER TABLE races ADD checks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE races ADD judge TEXT NOT NULL DEFAULT '';
ALTER TABLE races ADD constraints TEXT NOT NULL DEFAULT '';
ALTER TABLE races ADD sizes TEXT NOT NULL DEFAULT '';
ALTER TABLE races ADD launches TEXT NOT NULL DEFAULT '[]';
CREATE TABLE new_problems (
    id INTEGER PRIMARY KEY,
    kernel TEXT NOT NULL,
    hash TEXT NOT NULL,
    device INTEGER NOT NULL REFERENCES devices,
    problem TEXT NOT NULL,
    inputs TEXT,  -- buffer: content hash
    pin TEXT,
    study TEXT,             -- the id of the version that was last opened for it
    open_any_size INTEGER,  -- not NULL while a Study has yet to name its winner
    UNIQUE (kernel, hash, problem, device)
);
INSERT INTO new_problems SELECT id, kernel, hash, device, problem, inputs, pin, NULL, NULL
    FROM problems;
DROP TABLE problems;
ALTER TABLE new_problems RENAME TO problems;
DROP INDEX races_by_winner;
CREATE TABLE forgotten (  -- What the files of the setting `imports` must not bring back
    kernel TEXT NOT NULL,
    hash TEXT NOT NULL,
    problem TEXT NOT NULL,
    device INTEGER NOT NULL REFERENCES devices,
    date_us INTEGER NOT NULL,
    PRIMARY KEY (kernel, hash, problem, device)
) WITHOUT ROWID;
)";

// What is learned from the Trials, which takes too long to work out at each start.
constexpr const char* schema_version_3 = R"(
CREATE TABLE size_models (
    kernel TEXT NOT NULL,
    hash TEXT NOT NULL,
    device INTEGER NOT NULL REFERENCES devices,
    choices TEXT NOT NULL,
    results TEXT NOT NULL,  -- A hash of what it was learned from
    model TEXT NOT NULL,
    PRIMARY KEY (kernel, hash, device, choices)
);
)";

/// The file's schema version, once it is known to be a sound database that this release can read.
std::size_t inspect_database(Sqlite& database, std::size_t newest) {
    const auto refuse = [&](const std::string& reason) {
        return Error(fmt::format("{}: {}", database.path().string(), reason), "storage");
    };
    const auto version = database.integer("PRAGMA user_version").value();
    if (version == 0 && database.integer("SELECT count(*) FROM sqlite_master") == 0) return 0;
    if (version <= 0 || database.integer("PRAGMA application_id") != application_id) {
        throw refuse("this is not a database of ktune's, and is left as it is; move it away");
    }
    if (static_cast<std::size_t>(version) > newest) {
        throw refuse(fmt::format(
            "a newer ktune wrote this database (schema version {}; this one reads up to {}), and "
            "it is left as it is; upgrade ktune, or use another KTUNE_HOME",
            version, newest));
    }
    if (std::filesystem::file_size(database.path()) <= largest_checked_bytes) {
        auto faults = database.query("PRAGMA quick_check(1)");
        if (faults.next() && faults.text(0) != "ok") {
            throw refuse(
                "the file is corrupt and is left as it is: restore a backup, or move it away");
        }
    }
    return version;
}

void back_up_database(Sqlite& database, std::size_t version) {
    const auto backup = fmt::format("{}.v{}.backup", database.path().string(), version);
    const StagedFile staged(backup, StagedFile::Writers::one);
    database.run("VACUUM INTO ?", staged.path().string());
    staged.commit();
}

}  // namespace

const std::vector<std::string>& migrations() {
    static const std::vector<std::string> steps{schema_version_1, schema_version_2,
                                                schema_version_3};
    return steps;
}

bool is_network_file_system(std::int64_t type) {
    constexpr std::array<std::uint32_t, 12> shared{
        0x6969,      // NFS
        0x517b,      // SMB
        0xff534d42,  // CIFS
        0xfe534d42,  // SMB2
        0x0bd00bd0,  // Lustre
        0x47504653,  // GPFS
        0x19830326,  // BeeGFS
        0xaad7aaea,  // PanFS
        0x00c36400,  // Ceph
        0x5346414f,  // AFS
        0x01021997,  // 9P
        0x65735546,  // FUSE: sshfs, GlusterFS and others
    };
    return std::ranges::find(shared, static_cast<std::uint32_t>(type)) != shared.end();
}

Sqlite open_database(const std::filesystem::path& path, std::int64_t file_system,
                     const std::vector<std::string>& steps) {
    Sqlite database(path);
    const auto version = inspect_database(database, steps.size());
    database.adopt();
    database.execute(is_network_file_system(file_system) ? "PRAGMA journal_mode = DELETE"
                                                         : "PRAGMA journal_mode = WAL");
    if (version < steps.size()) {
        if (version > 0) back_up_database(database, version);
        // A step may replace a table, which must not take the rows that refer to it along.
        database.execute("PRAGMA foreign_keys = OFF");
        Transaction transaction(database);
        for (auto step = version; step < steps.size(); ++step) database.execute(steps[step]);
        database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                     application_id, steps.size()));
        transaction.commit();
    }
    database.execute("PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216");
    return database;
}

void limit_database(Sqlite& database, std::int64_t size_bytes) {
    constexpr std::int64_t most_pages = 1073741823;
    const auto pages = size_bytes / database.integer("PRAGMA page_size").value();
    database.execute(
        fmt::format("PRAGMA max_page_count = {}",
                    size_bytes == 0 ? most_pages : std::clamp<std::int64_t>(pages, 1, most_pages)));
}

}  // namespace ktune
