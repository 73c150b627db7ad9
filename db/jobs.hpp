#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "db/sqlite.hpp"

namespace ktune {

/// Ended Jobs are kept, for `jobs` and `watch`, until there are more than this.
inline constexpr std::size_t kept_jobs = 100;

/// Adds or replaces a Job. `content` is the daemon's own JSON.
void store_job(Sqlite& database, std::int64_t number, bool ended, const std::string& content);

/// The content of each, the oldest first.
[[nodiscard]] std::vector<std::string> stored_jobs(Sqlite& database);

}  // namespace ktune
