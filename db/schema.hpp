#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "db/sqlite.hpp"

namespace ktune {

/// Step N takes a database from schema version N to N + 1, and 0 is an empty file. A released step
/// never changes, and tests/db/versions holds a database of each version.
[[nodiscard]] const std::vector<std::string>& migrations();

/// Whether a `statfs` type is a file system that several hosts share, where WAL is unsafe.
[[nodiscard]] bool is_network_file_system(std::int64_t type);

/// Opens or creates the database at the newest version, backing it up before any migration. A file
/// that is corrupt, newer or not ktune's is refused untouched. `file_system` is its `statfs` type.
[[nodiscard]] Sqlite open_database(const std::filesystem::path& path, std::int64_t file_system,
                                   const std::vector<std::string>& steps = migrations());

/// Makes writes that would grow the file past `size_bytes` fail. With 0 there is no limit.
void limit_database(Sqlite& database, std::int64_t size_bytes);

}  // namespace ktune
