#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "db/records/kernel.hpp"
#include "db/sqlite.hpp"

namespace ktune {

/// Adds a version, or replaces the one with its id.
void store_kernel(Sqlite& database, const KernelRecord& kernel);

/// Those that were only read come first, then imported ones, and each sort by date. So the last of
/// a name is the one that the name means.
[[nodiscard]] std::vector<KernelRecord> stored_kernels(Sqlite& database);

/// The date of the name's newest version, or 0.
[[nodiscard]] std::int64_t last_registered_us(Sqlite& database, const std::string& name);

/// Removes every version of that name.
void remove_kernel(Sqlite& database, const std::string& name);

}  // namespace ktune
