#include "db/devices.hpp"

#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"

namespace ktune {

std::optional<std::int64_t> find_device_row(Sqlite& database, const DeviceIdentity& identity) {
    return database.integer(
        "SELECT id FROM devices WHERE (platform, vendor, name, compute_units, driver) = "
        "(?, ?, ?, ?, ?)",
        identity.platform, identity.vendor, identity.name, identity.compute_units, identity.driver);
}

std::int64_t device_row(Sqlite& database, const DeviceIdentity& identity) {
    if (const auto row = find_device_row(database, identity)) return *row;
    database.run(
        "INSERT INTO devices (platform, vendor, name, compute_units, driver) VALUES (?, ?, ?, ?, "
        "?)",
        identity.platform, identity.vendor, identity.name, identity.compute_units, identity.driver);
    return database.last_row_id();
}

void store_device(Sqlite& database, Device device) {
    device.pci_address.clear();  // Identical cards share a row.
    database.run("UPDATE devices SET limits = ?1 WHERE id = ?2 AND limits IS NOT ?1",
                 Json(device).dump(), device_row(database, device.identity));
}

std::vector<Device> stored_devices(Sqlite& database) {
    std::vector<Device> devices;
    auto rows = database.query("SELECT limits FROM devices WHERE limits IS NOT NULL ORDER BY id");
    while (rows.next()) devices.push_back(Json::parse(rows.text(0)).get<Device>());
    return devices;
}

std::map<std::int64_t, DeviceIdentity> stored_identities(Sqlite& database) {
    std::map<std::int64_t, DeviceIdentity> identities;
    auto rows =
        database.query("SELECT id, platform, vendor, name, compute_units, driver FROM devices");
    while (rows.next()) {
        identities[rows.integer(0)] = {rows.text(1), rows.text(2), rows.text(3), rows.integer(4),
                                       rows.text(5)};
    }
    return identities;
}

}  // namespace ktune
