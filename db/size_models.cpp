#include "db/size_models.hpp"

#include "db/devices.hpp"

namespace ktune {

std::vector<StoredSizeModel> stored_size_models(Sqlite& database,
                                                const std::optional<std::string>& kernel) {
    const auto identities = stored_identities(database);
    std::vector<StoredSizeModel> all;
    auto rows =
        database.query("SELECT * FROM size_models WHERE kernel = ifnull(?, kernel)", kernel);
    while (rows.next()) {
        all.push_back({rows.text(0), rows.text(1), identities.at(rows.integer(2)), rows.text(3),
                       rows.text(4), rows.text(5)});
    }
    return all;
}

void store_size_model(Sqlite& database, const StoredSizeModel& stored) {
    const auto device = device_row(database, stored.device);
    if (stored.model.empty()) {
        database.run("DELETE FROM size_models WHERE (kernel, hash, device, choices) = (?, ?, ?, ?)",
                     stored.kernel, stored.hash, device, stored.choices);
        return;
    }
    database.run("REPLACE INTO size_models VALUES (?, ?, ?, ?, ?, ?)", stored.kernel, stored.hash,
                 device, stored.choices, stored.results, stored.model);
}

}  // namespace ktune
