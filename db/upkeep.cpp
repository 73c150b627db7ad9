#include "db/upkeep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/error.hpp"

namespace ktune {

std::map<ResultOwner, Holdings> stored_holdings(Sqlite& database) {
    std::map<ResultOwner, Holdings> all;
    auto rows = database.query(R"(
SELECT kernel, hash, pin NOT NULL,
       (SELECT count(*) FROM trials WHERE trials.problem = problems.id),
       (SELECT max(date_us) FROM trials WHERE trials.problem = problems.id),
       (SELECT max(date_us) FROM races WHERE races.problem = problems.id)
FROM problems)");
    while (rows.next()) {
        auto& holdings = all[{rows.text(0), rows.text(1)}];
        holdings.pins += rows.integer(2);
        holdings.trials += rows.integer(3);
        holdings.winners += rows.is_null(5) ? 0 : 1;
        holdings.date_us = std::max({holdings.date_us, rows.integer(4), rows.integer(5)});
    }
    return all;
}

void remove_results(Sqlite& database, const ResultOwner& owner) {
    database.run("DELETE FROM problems WHERE kernel = ? AND hash = ?", owner.first, owner.second);
}

void remove_version(Sqlite& database, const std::string& spec) {
    database.run("DELETE FROM kernels WHERE spec = ?", spec);
}

void shrink_database(Sqlite& database) {
    database.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

std::int64_t database_bytes(const Sqlite& database) {
    std::int64_t total_bytes = 0;
    for (const char* suffix : {"", "-wal"}) {
        std::error_code absent;
        const auto size_bytes =
            std::filesystem::file_size(database.path().string() + suffix, absent);
        if (!absent) total_bytes += static_cast<std::int64_t>(size_bytes);
    }
    return total_bytes;
}

std::vector<std::string> damaged_kernels(Sqlite& database) {
    if (auto faults = database.query("PRAGMA quick_check(1)");
        faults.next() && faults.text(0) != "ok") {
        throw Error(fmt::format("{} is corrupt: {}", database.path().string(), faults.text(0)),
                    "storage");
    }
    std::vector<std::string> names;
    auto rows = database.query(R"(
SELECT DISTINCT kernel FROM problems
WHERE NOT json_valid(problem) OR NOT json_valid(ifnull(pin, 0)) OR NOT json_valid(ifnull(inputs, 0))
   OR id IN (SELECT problem FROM trials WHERE NOT json_valid(config))
   OR id IN (SELECT problem FROM races WHERE NOT json_valid(config) OR NOT json_valid(entries)))");
    while (rows.next()) names.push_back(rows.text(0));
    return names;
}

}  // namespace ktune
