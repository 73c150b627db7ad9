#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/problems.hpp"

/// Trials, the races between them, and which winner those leave to serve. The caller holds the
/// transaction.
namespace ktune {

/// Replaces any earlier Trial of the same Config. A failure may overturn winners, which are then
/// withdrawn (at this Problem) or kept to their own size (at others): returns their rows.
std::vector<ProblemRow> store_trial(Sqlite& database, ProblemRow row, const Trial& trial);

/// In the order they ran.
[[nodiscard]] std::vector<Trial> stored_trials(Sqlite& database, ProblemRow row);

[[nodiscard]] std::int64_t count_trials(Sqlite& database, ProblemRow row);

/// Adds a race, and serves the winner of the newest.
void store_race(Sqlite& database, ProblemRow row, const Race& race);

/// The oldest first.
[[nodiscard]] std::vector<Race> stored_races(Sqlite& database, ProblemRow row);
[[nodiscard]] std::optional<Race> newest_race(Sqlite& database, ProblemRow row);

/// Works out what the row serves from the races and Trials alone, whatever order they came in.
void settle_winner(Sqlite& database, ProblemRow row);

/// Records that a Config is about to run in this boot of the machine. Its Trial ends the record.
void store_launch(Sqlite& database, ProblemRow row, const Config& config, const std::string& boot);
void remove_launch(Sqlite& database, ProblemRow row);

/// Ends the records that a daemon left behind. One from another boot becomes a `crashed` Trial,
/// since it may have taken the machine down. One from this boot was only interrupted.
void close_launches(Sqlite& database, const std::string& boot, std::int64_t now_us);

}  // namespace ktune
