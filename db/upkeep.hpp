#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "db/sqlite.hpp"

/// Keeping a database small and sound over the years.
namespace ktune {

/// A kernel's name and hash. The versions that agree in these share their results.
using ResultOwner = std::pair<std::string, std::string>;

/// What is stored for one ResultOwner, on all devices.
struct Holdings {
    std::int64_t trials = 0;
    std::int64_t winners = 0;  ///< Problems with a race.
    std::int64_t pins = 0;
    std::int64_t date_us = 0;  ///< Of the newest Trial or race.
};

[[nodiscard]] std::map<ResultOwner, Holdings> stored_holdings(Sqlite& database);

void remove_results(Sqlite& database, const ResultOwner& owner);
void remove_version(Sqlite& database, const std::string& spec);

/// Gives the pages that are not in use back to the file system. It needs room for a copy.
void shrink_database(Sqlite& database);

/// The file with its write-ahead log.
[[nodiscard]] std::int64_t database_bytes(const Sqlite& database);

/// The kernels with a stored Config, Problem or race whose text is no JSON. Throws Error if the
/// file itself is corrupt.
[[nodiscard]] std::vector<std::string> damaged_kernels(Sqlite& database);

}  // namespace ktune
