#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/sqlite.hpp"
#include "tuner/plan/device.hpp"
#include "tuner/plan/trial.hpp"

namespace ktune {

/// What results are keyed by.
struct ResultKey {
    std::string kernel;
    std::string hash;
    DeviceIdentity device;
    Problem problem;
};

/// The row that a key's Trials, races and pin belong to.
using ProblemRow = std::int64_t;

/// A JSON string.
[[nodiscard]] std::string json_string(const std::string& text);

/// A Problem or a Config as it is stored: JSON, in which equal values are equal text.
[[nodiscard]] std::string stored_text(const Values& values);
[[nodiscard]] Values stored_values(const std::string& text);

[[nodiscard]] std::optional<ProblemRow> find_problem_row(Sqlite& database, const ResultKey& key);

/// Adds the row if there is none.
ProblemRow problem_row(Sqlite& database, const ResultKey& key);

/// The newest Race of a key, as text. A text is empty where the Race has no such part.
struct Winner {
    std::string config;
    double time_us = 0;
    std::optional<double> default_time_us;
    std::string checked_against;
    bool exact_only = false;
    std::int64_t date_us = 0;
    int checks = 0;
    std::string judge;
    std::string constraints;
    std::string range;
    std::string entries;  ///< Empty where the winner is the only one.

    friend bool operator==(const Winner&, const Winner&) = default;
};

/// What one key has to serve. Problems and Configs stay as stored text, because the daemon reads
/// every StoredProblem when it starts and keeps it in memory.
struct StoredProblem {
    ProblemRow row = 0;
    std::string kernel;
    std::string hash;
    DeviceIdentity device;
    std::string problem;
    std::optional<Winner> winner;
    std::optional<std::string> pin;
    std::string study;  ///< The id of the Study's version that was last opened for this Problem.
};

struct ProblemFilter {
    std::optional<std::string> kernel;
    std::optional<ProblemRow> row;
};

void each_stored_problem(Sqlite& database, const ProblemFilter& filter,
                         const std::function<void(StoredProblem&&)>& visit);

/// Sets a pin, or with nothing removes it.
void store_pin(Sqlite& database, ProblemRow row, const std::optional<Config>& config);

/// Says which version of a Study describes the row.
void store_study(Sqlite& database, ProblemRow row, const std::string& version);

/// Gives that version to the rows of its name and hash that have none, and returns them.
std::vector<ProblemRow> store_study_where_none(Sqlite& database, const std::string& kernel,
                                               const std::string& hash, const std::string& version);

/// Records that a Study, with that `any_size`, has yet to name its winner. Nothing ends the record.
void store_open_study(Sqlite& database, ProblemRow row, std::optional<bool> any_size);

/// Those records: `any_size` by row.
[[nodiscard]] std::map<ProblemRow, bool> open_studies(Sqlite& database);

/// The content hash of each of the user's own buffers, by name.
using InputHashes = std::map<std::string, std::string>;

void store_inputs(Sqlite& database, ProblemRow row, const InputHashes& inputs);
[[nodiscard]] InputHashes stored_inputs(Sqlite& database, ProblemRow row);

/// The hashes that any row's inputs name.
[[nodiscard]] std::set<std::string> all_stored_inputs(Sqlite& database);

/// Removes the row with its Trials, races and pin.
void remove_problem(Sqlite& database, ProblemRow row);

}  // namespace ktune
