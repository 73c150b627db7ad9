#include "db/records/kernel.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"

namespace ktune {
namespace {

constexpr std::array<std::string_view, 4> kernel_kinds{"builtin", "spec", "study", "imported"};

}  // namespace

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

std::string to_text(KernelKind kind) {
    return std::string(kernel_kinds.at(static_cast<std::size_t>(kind)));
}

KernelKind to_kernel_kind(const std::string& word) {
    const auto* found = std::ranges::find(kernel_kinds, word);
    if (found == kernel_kinds.end()) throw InputError("unknown kind of kernel \"" + word + '"');
    return static_cast<KernelKind>(found - kernel_kinds.begin());
}

}  // namespace ktune
