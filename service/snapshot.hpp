#pragma once

#include <filesystem>

#include "db/sqlite.hpp"
#include "service/catalog.hpp"
#include "tuner/spec/device_list.hpp"

namespace ktune::service {

/// Replaces the file from which clients serve exact matches when no daemon answers. Its format is
/// in docs/protocol.md.
void write_snapshot(const std::filesystem::path& path, Sqlite& database, const Catalog& catalog,
                    const DeviceList& devices);

}  // namespace ktune::service
