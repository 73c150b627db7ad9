#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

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

struct Winner {
    std::string config;
    double time_us = 0;
    std::optional<double> default_time_us;
    std::string checked_against;
    bool exact_only = false;
    std::int64_t date_us = 0;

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
};

struct ProblemFilter {
    std::optional<std::string> kernel;
    std::optional<ProblemRow> row;
};

void each_stored_problem(Sqlite& database, const ProblemFilter& filter,
                         const std::function<void(StoredProblem&&)>& visit);

/// Sets a pin, or with nothing removes it.
void store_pin(Sqlite& database, ProblemRow row, const std::optional<Config>& config);

/// The content hash of each of the user's own buffers, by name.
using InputHashes = std::map<std::string, std::string>;

void store_inputs(Sqlite& database, ProblemRow row, const InputHashes& inputs);
[[nodiscard]] InputHashes stored_inputs(Sqlite& database, ProblemRow row);

/// The hashes that any row's inputs name.
[[nodiscard]] std::set<std::string> all_stored_inputs(Sqlite& database);

/// Removes the row with its Trials, races and pin.
void remove_problem(Sqlite& database, ProblemRow row);

}  // namespace ktune
