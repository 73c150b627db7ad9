#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "db/sqlite.hpp"
#include "tuner/plan/device.hpp"

namespace ktune {

[[nodiscard]] std::optional<std::int64_t> find_device_row(Sqlite& database,
                                                          const DeviceIdentity& identity);

/// Adds the row if there is none.
std::int64_t device_row(Sqlite& database, const DeviceIdentity& identity);

/// Keeps a device's limits, so that look-ups for it need no driver.
void store_device(Sqlite& database, Device device);

/// Every device whose limits are known.
[[nodiscard]] std::vector<Device> stored_devices(Sqlite& database);

/// Every device and label, by its row.
[[nodiscard]] std::map<std::int64_t, DeviceIdentity> stored_identities(Sqlite& database);

}  // namespace ktune
