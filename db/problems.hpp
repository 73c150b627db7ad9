#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/records/results.hpp"
#include "db/sqlite.hpp"

namespace ktune {

[[nodiscard]] std::optional<ProblemRow> find_problem_row(Sqlite& database, const ResultKey& key);

/// Adds the row if there is none.
ProblemRow problem_row(Sqlite& database, const ResultKey& key);

/// Whether that version of a kernel has any row.
[[nodiscard]] bool has_problem_rows(Sqlite& database, const std::string& kernel,
                                    const std::string& hash);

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
