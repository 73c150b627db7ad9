#include "db/kernels.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"

namespace ktune {
namespace {

constexpr std::array<std::string_view, 4> kernel_kinds{"builtin", "spec", "study", "imported"};

Json kernel_definition(const KernelRecord& kernel) {
    Json definition{{"main", kernel.files.main},
                    {"texts", kernel.files.texts},
                    {"data", Json::object()},
                    {"params", Json::array()},
                    {"constraints", kernel.constraints}};
    for (const auto& [path, file] : kernel.files.data) definition["data"][path] = file.hash;
    for (const auto& param : kernel.params) {
        definition["params"].push_back({{"name", param.name}, {"values", param.values}});
    }
    if (!kernel.candidates.empty()) definition["candidates"] = kernel.candidates;
    return definition;
}

void read_kernel_definition(const Json& definition, KernelRecord& kernel) {
    definition.at("main").get_to(kernel.files.main);
    definition.at("texts").get_to(kernel.files.texts);
    definition.at("constraints").get_to(kernel.constraints);
    kernel.candidates = definition.value("candidates", kernel.candidates);
    for (const auto& file : definition.at("data").items()) {
        kernel.files.data[file.key()].hash = file.value();
    }
    for (const auto& param : definition.at("params")) {
        kernel.params.push_back({param.at("name"), param.at("values").get<std::vector<Value>>()});
    }
}

}  // namespace

std::string to_text(KernelKind kind) {
    return std::string(kernel_kinds.at(static_cast<std::size_t>(kind)));
}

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
        const auto kind = std::ranges::find(kernel_kinds, rows.text(3)) - kernel_kinds.begin();
        kernels.push_back({.spec = rows.text(0),
                           .name = rows.text(1),
                           .hash = rows.text(2),
                           .kind = static_cast<KernelKind>(kind),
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
