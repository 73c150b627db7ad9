#include "db/trials.hpp"

#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"

namespace ktune {
namespace {

/// The failures of a Config that its race at ?3 has not cleared, for the same kernel: later ones on
/// the same model of device, and earlier faults under the same driver at another Problem.
constexpr const char* open_failures = R"(
SELECT other.problem, trials.status FROM trials
CROSS JOIN problems other ON other.id = trials.problem
JOIN problems own ON (own.kernel, own.hash) = (other.kernel, other.hash)
JOIN devices mine ON mine.id = own.device
JOIN devices theirs ON theirs.id = other.device
WHERE own.id = ?1 AND trials.config = ?2 AND trials.status != 'ok'
  AND (trials.date_us > ?3 OR other.device = own.device AND other.id != own.id
                              AND trials.status IN ('wrong', 'crashed'))
  AND (theirs.name, theirs.platform, theirs.vendor, theirs.compute_units)
    = (mine.name, mine.platform, mine.vendor, mine.compute_units) )";

/// Whether two Problems differ in whole numbers alone.
bool differ_in_size_alone(const std::string& a, const std::string& b) {
    const auto words = [](const std::string& text) {
        auto problem = stored_values(text);
        std::erase_if(problem, [](const auto& entry) { return entry.second.is_integer(); });
        return problem;
    };
    return words(a) == words(b);
}

std::vector<Race> read_races(Sqlite& database, ProblemRow row, const std::string& order) {
    std::vector<Race> races;
    auto rows = database.query(
        "SELECT entries, default_time_us, checked_against, exact_only, date_us FROM races "
        "WHERE problem = ? ORDER BY " +
            order,
        row);
    while (rows.next()) {
        races.push_back({.entries = Json::parse(rows.text(0)).get<std::vector<Trial>>(),
                         .checked_against = rows.text(2),
                         .exact_only = rows.integer(3) != 0,
                         .date_us = rows.integer(4)});
        if (!rows.is_null(1)) races.back().default_time_us = rows.real(1);
    }
    return races;
}

}  // namespace

std::vector<ProblemRow> store_trial(Sqlite& database, ProblemRow row, const Trial& trial) {
    const auto config = stored_text(trial.config);
    const bool ok = trial.status == Status::ok;
    database.run("REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?)", row, config,
                 to_text(trial.status), ok ? std::optional(trial.time_us) : std::nullopt,
                 trial.repeats, trial.evidence, trial.date_us);
    database.run("DELETE FROM launches WHERE problem = ? AND config = ?", row, config);
    if (ok) return {};

    std::vector<ProblemRow> doubted;
    auto rows = database.query(
        "SELECT won.id FROM races CROSS JOIN problems won ON won.id = races.problem "
        "JOIN problems own ON own.id = ? WHERE races.config = ? AND won.race = races.id "
        "AND (won.kernel, won.hash) = (own.kernel, own.hash)",
        row, config);
    while (rows.next()) doubted.push_back(rows.integer(0));
    for (const auto winner : doubted) settle_winner(database, winner);
    return doubted;
}

std::vector<Trial> stored_trials(Sqlite& database, ProblemRow row) {
    std::vector<Trial> trials;
    auto rows = database.query(
        "SELECT config, status, time_us, repeats, evidence, date_us FROM trials WHERE problem = ? "
        "ORDER BY date_us, config",
        row);
    while (rows.next()) {
        trials.push_back({stored_values(rows.text(0)), parse_status(rows.text(1)), rows.real(2),
                          rows.integer(3), rows.text(4), rows.integer(5)});
    }
    return trials;
}

std::int64_t count_trials(Sqlite& database, ProblemRow row) {
    return database.integer("SELECT count(*) FROM trials WHERE problem = ?", row).value();
}

void store_race(Sqlite& database, ProblemRow row, const Race& race) {
    database.run("INSERT INTO races VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row, race.date_us,
                 stored_text(race.winner().config), race.winner().time_us, race.default_time_us,
                 race.checked_against, race.exact_only, Json(race.entries).dump());
    settle_winner(database, row);
}

std::vector<Race> stored_races(Sqlite& database, ProblemRow row) {
    return read_races(database, row, "date_us, entries");
}

std::optional<Race> newest_race(Sqlite& database, ProblemRow row) {
    auto races = read_races(database, row, "date_us DESC, entries DESC LIMIT 1");
    return races.empty() ? std::nullopt : std::optional(std::move(races.front()));
}

void settle_winner(Sqlite& database, ProblemRow row) {
    auto race = database.query(
        "SELECT races.id, config, date_us, races.exact_only, problems.problem FROM races "
        "JOIN problems ON problems.id = races.problem WHERE races.problem = ? "
        "ORDER BY date_us DESC, entries DESC LIMIT 1",
        row);
    if (!race.next()) return;
    bool withdrawn = false;
    bool exact_only = race.integer(3) != 0;
    const auto problem = race.text(4);

    auto failures = database.query(open_failures, row, race.text(1), race.integer(2));
    while (failures.next()) {
        if (failures.text(0) == problem) withdrawn = true;
        // A time-out at another size says that the Config is slow there, not that it is wrong.
        if (failures.text(1) != to_text(Status::timeout)) {
            exact_only |= differ_in_size_alone(failures.text(0), problem);
        }
    }
    database.run("UPDATE problems SET race = iif(?, NULL, ?), exact_only = ? WHERE id = ?",
                 withdrawn, race.integer(0), exact_only, row);
}

void store_launch(Sqlite& database, ProblemRow row, const Config& config, const std::string& boot) {
    database.run("REPLACE INTO launches VALUES (?, ?, ?)", row, stored_text(config), boot);
}

void remove_launch(Sqlite& database, ProblemRow row) {
    database.run("DELETE FROM launches WHERE problem = ?", row);
}

void close_launches(Sqlite& database, const std::string& boot, std::int64_t now_us) {
    std::vector<std::pair<ProblemRow, Config>> fatal;
    auto rows = database.query("SELECT problem, config FROM launches WHERE boot != ?", boot);
    while (rows.next()) fatal.emplace_back(rows.integer(0), stored_values(rows.text(1)));
    for (const auto& [row, config] : fatal) {
        store_trial(database, row,
                    {.config = config,
                     .status = Status::crashed,
                     .evidence = "the machine went down while this Config ran",
                     .date_us = now_us});
    }
    database.execute("DELETE FROM launches WHERE true");
}

}  // namespace ktune
