#include "db/trials.hpp"

#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"

namespace ktune {
namespace {

std::string judge_text(const Basis& basis) {
    return basis.judge.empty() ? "" : stored_text(basis.judge);
}

/// From the columns `checks` and `judge`, of which that is the first.
Basis basis_at(const Rows& rows, int column) {
    const auto judge = rows.text(column + 1);
    return {static_cast<int>(rows.integer(column)),
            judge.empty() ? Config{} : stored_values(judge)};
}

const std::string select_trials =
    "SELECT config, status, time_us, repeats, evidence, date_us, checks, judge, imported, "
    "resources FROM trials WHERE problem = ? ";

Trial trial_at(const Rows& rows) {
    return {stored_values(rows.text(0)),
            parse_status(rows.text(1)),
            rows.real(2),
            rows.integer(3),
            rows.text(4),
            rows.integer(5),
            basis_at(rows, 6),
            rows.text(9).empty() ? Resources() : Json::parse(rows.text(9)).get<Resources>()};
}

template <class... Arguments>
SummariesByRow read_summaries(Sqlite& database, const std::string& from,
                              const Arguments&... arguments) {
    SummariesByRow summaries;
    auto rows = database.query(
        "SELECT config, status, evidence = ?, checks, judge, trials.problem FROM " + from,
        std::string_view(machine_went_down), arguments...);
    while (rows.next()) {
        summaries[rows.integer(5)].push_back({rows.text(0), parse_status(rows.text(1)),
                                              rows.integer(2) != 0,
                                              static_cast<int>(rows.integer(3)), rows.text(4)});
    }
    return summaries;
}

std::vector<Race> read_races(Sqlite& database, ProblemRow row, const std::string& order) {
    std::vector<Race> races;
    auto rows = database.query(
        "SELECT entries, default_time_us, checked_against, exact_only, date_us, checks, judge, "
        "constraints, sizes, launches FROM races WHERE problem = ? ORDER BY " +
            order,
        row);
    while (rows.next()) {
        races.push_back({.entries = Json::parse(rows.text(0)).get<std::vector<Trial>>(),
                         .checked_against = rows.text(2),
                         .exact_only = rows.integer(3) != 0,
                         .date_us = rows.integer(4),
                         .basis = basis_at(rows, 5),
                         .constraints = rows.text(7),
                         .launches = Json::parse(rows.text(9)).get<std::vector<LaunchShare>>()});
        if (!rows.is_null(1)) races.back().default_time_us = rows.real(1);
        if (const auto range = rows.text(8); !range.empty()) {
            races.back().range = Json::parse(range).get<SizeRange>();
        }
    }
    return races;
}

}  // namespace

void store_trial(Sqlite& database, ProblemRow row, const Trial& trial, Origin origin) {
    const auto config = stored_text(trial.config);
    const bool ok = trial.status == Status::ok;
    database.run("REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row, config,
                 to_text(trial.status), ok ? std::optional(trial.time_us) : std::nullopt,
                 trial.repeats, trial.evidence, trial.date_us, trial.basis.checks,
                 judge_text(trial.basis), origin == Origin::imported,
                 trial.resources.empty() ? "" : Json(trial.resources).dump());
    database.run("DELETE FROM launches WHERE problem = ? AND config = ?", row, config);
}

TrialSummary summarize(const Trial& trial) {
    return {stored_text(trial.config), trial.status, trial.evidence == machine_went_down,
            trial.basis.checks, judge_text(trial.basis)};
}

SummariesByRow telling_trials(Sqlite& database) {
    return read_summaries(
        database,
        "trials WHERE judge != '' OR config IN (SELECT config FROM trials WHERE status != 'ok')");
}

SummariesByRow trials_of_config(Sqlite& database, const ResultKey& key, const Config& config) {
    return read_summaries(database,
                          "problems CROSS JOIN trials ON trials.problem = id WHERE (kernel, hash, "
                          "config) = (?, ?, ?)",
                          key.kernel, key.hash, stored_text(config));
}

std::int64_t newest_date_us(Sqlite& database, const ResultKey& key) {
    return database
        .integer(
            "WITH own AS (SELECT id FROM problems WHERE (kernel, hash, problem) = (?, ?, ?)) "
            "SELECT max(date_us) FROM (SELECT date_us FROM trials WHERE problem IN own "
            "UNION ALL SELECT date_us FROM races WHERE problem IN own)",
            key.kernel, key.hash, stored_text(key.problem))
        .value_or(0);
}

std::optional<StoredTrial> find_trial(Sqlite& database, ProblemRow row, const Config& config) {
    auto rows = database.query(select_trials + "AND config = ?", row, stored_text(config));
    if (!rows.next()) return std::nullopt;
    return StoredTrial{trial_at(rows), rows.integer(8) != 0 ? Origin::imported : Origin::here};
}

std::optional<Trial> fastest_stored_trial(Sqlite& database, ProblemRow row) {
    auto rows = database.query(
        select_trials + "AND status = 'ok' ORDER BY time_us, date_us, config LIMIT 1", row);
    return rows.next() ? std::optional(trial_at(rows)) : std::nullopt;
}

std::vector<Trial> stored_trials(Sqlite& database, ProblemRow row) {
    std::vector<Trial> trials;
    auto rows = database.query(select_trials + "ORDER BY date_us, config", row);
    while (rows.next()) trials.push_back(trial_at(rows));
    return trials;
}

std::int64_t count_trials(Sqlite& database, ProblemRow row) {
    return database.integer("SELECT count(*) FROM trials WHERE problem = ?", row).value();
}

void store_race(Sqlite& database, ProblemRow row, const Race& race) {
    database.run("INSERT INTO races VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row,
                 race.date_us, stored_text(race.winner().config), race.winner().time_us,
                 race.default_time_us, race.checked_against, race.exact_only,
                 Json(race.entries).dump(), race.basis.checks, judge_text(race.basis),
                 race.constraints, race.range ? Json(*race.range).dump() : "",
                 Json(race.launches).dump());
}

std::vector<Race> stored_races(Sqlite& database, ProblemRow row) {
    return read_races(database, row, "date_us, entries");
}

std::optional<Race> newest_race(Sqlite& database, ProblemRow row) {
    auto races = read_races(database, row, "date_us DESC, entries DESC LIMIT 1");
    return races.empty() ? std::nullopt : std::optional(std::move(races.front()));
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
                     .evidence = machine_went_down,
                     .date_us = now_us});
    }
    database.execute("DELETE FROM launches WHERE true");
}

}  // namespace ktune
