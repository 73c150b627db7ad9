#include <fmt/core.h>
#include <algorithm>

#include <nlohmann/json.hpp>

#include "tuner/base/by_kind.hpp"
#include "tuner/base/error.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/plan/struct_layout.hpp"

namespace ktune {
namespace {

/// Version 2 adds images, samplers, structs, raw bytes, null, offsets, bfloat16 and CUDA. A Plan
/// that has none of them is version 1, which every client runs.
constexpr int newest_plan_version = 2;

bool is_of_version_2(const Type& type) {
    return type.layout || type.bfloat;
}

bool needs_version_2(const LaunchArgument& argument) {
    return by_kind(
        argument, [](const BufferArgument&) { return false; },
        [](const ScalarArgument&) { return false; },
        [](const ConstantArgument& constant) { return is_of_version_2(constant.type); },
        [](const LocalArgument&) { return false; }, [](const NullArgument&) { return true; },
        [](const SamplerArgument&) { return true; });
}

int version_of(const Plan& plan) {
    bool newer = plan.language == Language::cuda;
    for (const auto& buffer : plan.buffers) newer |= buffer.image || is_of_version_2(buffer.type);
    for (const auto& scalar : plan.scalars) newer |= is_of_version_2(scalar.type);
    for (const auto& launch : plan.launches)
        newer |= !launch.offset.empty() || std::ranges::any_of(launch.arguments, needs_version_2);
    return newer ? 2 : 1;
}

/// A type's name. A struct is added to the Plan's `structs`, after those that it holds.
std::string type_json(Json& plan, const Type& type) {
    const auto is_it = [&](const Json& known) { return known["name"] == type.layout->name; };
    if (has_fields(type) && std::none_of(plan["structs"].begin(), plan["structs"].end(), is_it)) {
        auto fields = Json::array();
        for (const auto& field : type.layout->fields) {
            fields.push_back({{"name", field.name},
                              {"type", type_json(plan, field.type)},
                              {"shape", field.shape},
                              {"offset", field.offset_bytes}});
        }
        plan["structs"].push_back({{"name", type.layout->name},
                                   {"size_bytes", type.size_bytes()},
                                   {"fields", std::move(fields)}});
    }
    return to_text(type);
}

/// The `value` is a number for a scalar type and a list for a vector. A struct has `bytes` instead.
Json value_json(Json& plan, const Type& type, const std::vector<Value>& lanes) {
    Json json{{"type", type_json(plan, type)}};
    if (type.layout) {
        json["bytes"] = to_hex(to_bytes(type, lanes));
    } else {
        json["value"] = lanes.size() == 1 ? Json(lanes.front()) : Json(lanes);
    }
    return json;
}

Type read_type(const std::vector<Type>& structs, const Json& owner) {
    const auto word = owner.at("type").get<std::string>();
    const auto found =
        std::ranges::find_if(structs, [&](const Type& type) { return type.layout->name == word; });
    return found == structs.end() ? parse_type(word) : *found;
}

std::vector<Type> read_structs(const Json& plan) {
    std::vector<Type> structs;
    for (const auto& entry : plan.value("structs", Json::array())) {
        StructLayout layout{.name = entry.at("name"), .size_bytes = entry.at("size_bytes")};
        for (const auto& field : entry.at("fields")) {
            layout.fields.push_back({field.at("name"), read_type(structs, field),
                                     field.at("shape").get<std::vector<std::size_t>>(),
                                     field.at("offset")});
        }
        structs.push_back(struct_type(std::move(layout)));
    }
    return structs;
}

ConstantArgument read_constant(const std::vector<Type>& structs, const Json& owner) {
    if (owner.contains("bytes")) {
        const auto bytes = from_hex(owner["bytes"].get<std::string>());
        if (!bytes) throw InputError("the Plan has bytes that are not hexadecimal");
        const bool is_raw = owner.at("type") == "bytes";
        return {is_raw ? raw_bytes_type(bytes->size()) : read_type(structs, owner),
                byte_lanes(*bytes)};
    }
    const auto& value = owner.at("value");
    return {read_type(structs, owner),
            value.is_array() ? value.get<std::vector<Value>>() : std::vector{value.get<Value>()}};
}

template <class Named>
std::size_t place_by_name(const std::vector<Named>& all, const std::string& name) {
    if (const auto place = place_of(all, name)) return *place;
    throw InputError(fmt::format("the Plan's argument \"{}\" is not declared", name));
}

Json argument_json(Json& json, const Plan& plan, const LaunchArgument& argument) {
    return by_kind(
        argument,
        [&](const BufferArgument& buffer) {
            return Json{{"buffer", plan.buffers.at(buffer.index).name}};
        },
        [&](const ScalarArgument& scalar) {
            return Json{{"scalar", plan.scalars.at(scalar.index).name}};
        },
        [&](const ConstantArgument& constant) {
            return value_json(json, constant.type, constant.lanes);
        },
        [](const LocalArgument& local) {
            return Json{{"local_bytes", local.size_bytes}};
        },
        [](const NullArgument&) {
            return Json{{"null", true}};
        },
        [](const SamplerArgument& sampler) {
            return Json{{"sampler", sampler.name},
                        {"address", sampler.address},
                        {"filter", sampler.filter},
                        {"normalized", sampler.normalized}};
        });
}

LaunchArgument read_argument(const Plan& plan, const std::vector<Type>& structs, const Json& json) {
    if (json.contains("buffer")) return BufferArgument{place_by_name(plan.buffers, json["buffer"])};
    if (json.contains("scalar")) return ScalarArgument{place_by_name(plan.scalars, json["scalar"])};
    if (json.contains("type")) return read_constant(structs, json);
    if (json.contains("null")) return NullArgument{};
    if (json.contains("sampler")) {
        return SamplerArgument{json["sampler"], json.at("address"), json.at("filter"),
                               json.at("normalized")};
    }
    if (json.contains("local_bytes")) return LocalArgument{json["local_bytes"].get<std::size_t>()};
    throw InputError(fmt::format("the Plan's argument {} is of an unknown kind", json.dump()));
}

}  // namespace

void to_json(Json& json, const Program& program) {
    json = {{"source", program.source}, {"options", program.options}, {"defines", program.defines}};
    if (!program.names.empty()) json["names"] = program.names;
}

void from_json(const Json& json, Program& program) {
    program = {.source = json.at("source"),
               .options = json.at("options"),
               .defines = json.value("defines", Json::object()),
               .names = json.value("names", std::vector<std::string>())};
}

void to_json(Json& json, const Plan& plan) {
    json = {{"version", version_of(plan)}};
    for (const auto* key : {"programs", "buffers", "scalars", "launches"})
        json[key] = Json::array();
    if (plan.language == Language::cuda) json["language"] = "cuda";
    json["programs"] = plan.programs;
    for (const auto& buffer : plan.buffers) {
        Json entry{{"name", buffer.name},
                   {"role", to_text(buffer.role)},
                   {"type", type_json(json, buffer.type)},
                   {"size", buffer.size},
                   {"clear", buffer.clear}};
        if (buffer.image) {
            entry["image"] = {{"extent", buffer.image->extent},
                              {"channels", buffer.image->channels},
                              {"type", buffer.image->channel_type}};
        }
        if (!buffer.symbol.empty()) entry["symbol"] = buffer.symbol;
        json["buffers"].push_back(std::move(entry));
    }
    for (const auto& scalar : plan.scalars) {
        auto entry = value_json(json, scalar.type, scalar.lanes);
        entry["name"] = scalar.name;
        json["scalars"].push_back(std::move(entry));
    }
    for (const auto& launch : plan.launches) {
        auto arguments = Json::array();
        for (const auto& argument : launch.arguments) {
            arguments.push_back(argument_json(json, plan, argument));
        }
        json["launches"].push_back({{"program", launch.program},
                                    {"kernel", launch.kernel},
                                    {"args", std::move(arguments)},
                                    {"global", launch.global},
                                    {"local", launch.local.empty() ? Json() : Json(launch.local)}});
        if (!launch.offset.empty()) json["launches"].back()["offset"] = launch.offset;
        if (launch.shared_bytes > 0) json["launches"].back()["shared_bytes"] = launch.shared_bytes;
    }
}

void from_json(const Json& json, Plan& plan) {
    if (json.at("version") < 1 || json["version"] > newest_plan_version) {
        throw InputError(fmt::format(
            "the Plan has version {}, and this ktune reads versions up to {}; upgrade it",
            json["version"].dump(), newest_plan_version));
    }
    const auto structs = read_structs(json);
    plan = {};
    if (json.value("language", "") == "cuda") plan.language = Language::cuda;
    json.at("programs").get_to(plan.programs);
    for (const auto& buffer : json.at("buffers")) {
        plan.buffers.push_back({.name = buffer.at("name"),
                                .role = parse_role(buffer.at("role").get<std::string>()),
                                .type = read_type(structs, buffer),
                                .size = buffer.at("size"),
                                .clear = buffer.at("clear"),
                                .symbol = buffer.value("symbol", "")});
        if (const auto image = buffer.find("image"); image != buffer.end()) {
            plan.buffers.back().image = {image->at("extent").get<std::vector<std::int64_t>>(),
                                         image->at("channels"), image->at("type")};
        }
    }
    for (const auto& scalar : json.at("scalars")) {
        auto constant = read_constant(structs, scalar);
        plan.scalars.push_back({scalar.at("name"), constant.type, std::move(constant.lanes)});
    }
    for (const auto& entry : json.at("launches")) {
        Launch launch{.program = entry.at("program"), .kernel = entry.at("kernel")};
        if (launch.program >= plan.programs.size()) {
            throw InputError(fmt::format("the Plan has no program {}", launch.program));
        }
        for (const auto& argument : entry.at("args")) {
            launch.arguments.push_back(read_argument(plan, structs, argument));
        }
        entry.at("global").get_to(launch.global);
        if (!entry.at("local").is_null()) entry["local"].get_to(launch.local);
        if (entry.contains("offset")) entry["offset"].get_to(launch.offset);
        launch.shared_bytes = entry.value("shared_bytes", std::size_t{0});
        plan.launches.push_back(std::move(launch));
    }
}

}  // namespace ktune
