#include "db/kernels.hpp"

#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"

namespace ktune {

void store_kernel(Sqlite& database, const KernelRecord& kernel) {
    database.run("REPLACE INTO kernels VALUES (?, ?, ?, ?, ?, ?)", kernel.spec, kernel.name,
                 kernel.hash, to_text(kernel.kind), kernel_definition(kernel).dump(),
                 kernel.registered_us);
}

std::vector<KernelRecord> stored_kernels(Sqlite& database) {
    std::vector<KernelRecord> kernels;
    auto rows = database.query(
        "SELECT spec, name, hash, kind, definition, registered_us FROM kernels "
        "ORDER BY registered_us != ?, kind != 'imported', registered_us, spec",
        never_registered);
    while (rows.next()) {
        kernels.push_back({.spec = rows.text(0),
                           .name = rows.text(1),
                           .hash = rows.text(2),
                           .kind = to_kernel_kind(rows.text(3)),
                           .registered_us = rows.integer(5)});
        read_kernel_definition(Json::parse(rows.text(4)), kernels.back());
    }
    return kernels;
}

std::int64_t last_registered_us(Sqlite& database, const std::string& name) {
    return database.integer("SELECT max(registered_us) FROM kernels WHERE name = ?", name)
        .value_or(0);
}

void remove_kernel(Sqlite& database, const std::string& name) {
    database.run("DELETE FROM kernels WHERE name = ?", name);
}

}  // namespace ktune
