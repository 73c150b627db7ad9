#include "db/problems.hpp"

#include <nlohmann/json.hpp>

#include "db/devices.hpp"
#include "tuner/plan/json.hpp"

namespace ktune {

std::optional<ProblemRow> find_problem_row(Sqlite& database, const ResultKey& key) {
    return database.integer(
        "SELECT id FROM problems WHERE (kernel, hash, problem, device) = (?, ?, ?, ?)", key.kernel,
        key.hash, stored_text(key.problem), find_device_row(database, key.device));
}

ProblemRow problem_row(Sqlite& database, const ResultKey& key) {
    if (const auto row = find_problem_row(database, key)) return *row;
    database.run("INSERT INTO problems (kernel, hash, problem, device) VALUES (?, ?, ?, ?)",
                 key.kernel, key.hash, stored_text(key.problem), device_row(database, key.device));
    return database.last_row_id();
}

bool has_problem_rows(Sqlite& database, const std::string& kernel, const std::string& hash) {
    return database
        .integer("SELECT id FROM problems WHERE (kernel, hash) = (?, ?) LIMIT 1", kernel, hash)
        .has_value();
}

void each_stored_problem(Sqlite& database, const ProblemFilter& filter,
                         const std::function<void(StoredProblem&&)>& visit) {
    const auto identities = stored_identities(database);
    const std::string select =
        "SELECT p.id, kernel, hash, device, p.problem, pin, config, time_us, default_time_us, "
        "checked_against, exact_only, date_us, checks, judge, constraints, sizes, "
        "iif(json_array_length(entries) > 1, entries, ''), study "
        "FROM problems p LEFT JOIN races r ON r.id = (SELECT id FROM races WHERE problem = p.id "
        "ORDER BY date_us DESC, entries DESC LIMIT 1) ";
    auto rows = filter.row      ? database.query(select + "WHERE p.id = ?", filter.row)
                : filter.kernel ? database.query(select + "WHERE kernel = ?", filter.kernel)
                                : database.query(select);
    while (rows.next()) {
        StoredProblem stored{.row = rows.integer(0),
                             .kernel = rows.text(1),
                             .hash = rows.text(2),
                             .device = identities.at(rows.integer(3)),
                             .problem = rows.text(4),
                             .study = rows.text(17)};
        if (!rows.is_null(5)) stored.pin = rows.text(5);
        if (!rows.is_null(6)) {
            stored.winner = Winner{.config = rows.text(6),
                                   .time_us = rows.real(7),
                                   .checked_against = rows.text(9),
                                   .exact_only = rows.integer(10) != 0,
                                   .date_us = rows.integer(11),
                                   .checks = static_cast<int>(rows.integer(12)),
                                   .judge = rows.text(13),
                                   .constraints = rows.text(14),
                                   .range = rows.text(15),
                                   .entries = rows.text(16)};
            if (!rows.is_null(8)) stored.winner->default_time_us = rows.real(8);
        }
        visit(std::move(stored));
    }
}

void store_pin(Sqlite& database, ProblemRow row, const std::optional<Config>& config) {
    database.run("UPDATE problems SET pin = ? WHERE id = ?",
                 config ? std::optional(stored_text(*config)) : std::nullopt, row);
}

void store_study(Sqlite& database, ProblemRow row, const std::string& version) {
    database.run("UPDATE problems SET study = ? WHERE id = ?", version, row);
}

std::vector<ProblemRow> store_study_where_none(Sqlite& database, const std::string& kernel,
                                               const std::string& hash,
                                               const std::string& version) {
    std::vector<ProblemRow> changed;
    auto rows = database.query(
        "UPDATE problems SET study = ? WHERE (kernel, hash) = (?, ?) AND study IS NULL RETURNING "
        "id",
        version, kernel, hash);
    while (rows.next()) changed.push_back(rows.integer(0));
    return changed;
}

void store_open_study(Sqlite& database, ProblemRow row, std::optional<bool> any_size) {
    database.run("UPDATE problems SET open_any_size = ? WHERE id = ?", any_size, row);
}

std::map<ProblemRow, bool> open_studies(Sqlite& database) {
    std::map<ProblemRow, bool> open;
    auto rows =
        database.query("SELECT id, open_any_size FROM problems WHERE open_any_size NOT NULL");
    while (rows.next()) open[rows.integer(0)] = rows.integer(1) != 0;
    return open;
}

void store_inputs(Sqlite& database, ProblemRow row, const InputHashes& inputs) {
    database.run("UPDATE problems SET inputs = ? WHERE id = ?", Json(inputs).dump(), row);
}

InputHashes stored_inputs(Sqlite& database, ProblemRow row) {
    auto rows = database.query("SELECT inputs FROM problems WHERE id = ? AND inputs NOT NULL", row);
    return rows.next() ? Json::parse(rows.text(0)).get<InputHashes>() : InputHashes{};
}

std::set<std::string> all_stored_inputs(Sqlite& database) {
    std::set<std::string> hashes;
    auto rows =
        database.query("SELECT value FROM problems, json_each(inputs) WHERE inputs NOT NULL");
    while (rows.next()) hashes.insert(rows.text(0));
    return hashes;
}

void remove_problem(Sqlite& database, ProblemRow row) {
    database.run("DELETE FROM problems WHERE id = ?", row);
}

}  // namespace ktune
