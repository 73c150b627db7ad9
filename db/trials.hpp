#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "db/problems.hpp"

/// Trials, and the races between them. The caller holds the transaction.
namespace ktune {

enum class Origin { here, imported };

/// Replaces any earlier Trial of the same Config.
void store_trial(Sqlite& database, ProblemRow row, const Trial& trial,
                 Origin origin = Origin::here);

[[nodiscard]] TrialSummary summarize(const Trial& trial);

using SummariesByRow = std::map<ProblemRow, std::vector<TrialSummary>>;

/// The Trials that may bear on an Answer: those with a judge, and all of a Config that has failed
/// anywhere. The rest are most of a database.
[[nodiscard]] SummariesByRow telling_trials(Sqlite& database);

/// The Trials of one Config of the key's kernel, at every Problem and device.
[[nodiscard]] SummariesByRow trials_of_config(Sqlite& database, const ResultKey& key,
                                              const Config& config);

/// The date of the newest Trial or race of the key's kernel and Problem on any device, or 0.
[[nodiscard]] std::int64_t newest_date_us(Sqlite& database, const ResultKey& key);

struct StoredTrial {
    Trial trial;
    Origin origin = Origin::here;
};

[[nodiscard]] std::optional<StoredTrial> find_trial(Sqlite& database, ProblemRow row,
                                                    const Config& config);

/// The `ok` Trial with the least time; of several, the earliest.
[[nodiscard]] std::optional<Trial> fastest_stored_trial(Sqlite& database, ProblemRow row);

/// In the order they ran.
[[nodiscard]] std::vector<Trial> stored_trials(Sqlite& database, ProblemRow row);

[[nodiscard]] std::int64_t count_trials(Sqlite& database, ProblemRow row);

void store_race(Sqlite& database, ProblemRow row, const Race& race);

/// The oldest first.
[[nodiscard]] std::vector<Race> stored_races(Sqlite& database, ProblemRow row);
[[nodiscard]] std::optional<Race> newest_race(Sqlite& database, ProblemRow row);

/// Records that a Config is about to run in this boot of the machine. Its Trial ends the record.
void store_launch(Sqlite& database, ProblemRow row, const Config& config, const std::string& boot);
void remove_launch(Sqlite& database, ProblemRow row);

/// Ends the records that a daemon left behind. One from another boot becomes a `crashed` Trial,
/// since it may have taken the machine down. One from this boot was only interrupted.
void close_launches(Sqlite& database, const std::string& boot, std::int64_t now_us);

}  // namespace ktune
