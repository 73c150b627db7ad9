#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tuner/base/by_kind.hpp"
#include "tuner/base/error.hpp"
#include "tuner/plan/json.hpp"

namespace ktune {
namespace {

constexpr int plan_version = 1;

/// A number for a scalar type, and a list for a vector.
Json lanes_json(const std::vector<Value>& lanes) {
    return lanes.size() == 1 ? Json(lanes.front()) : Json(lanes);
}

std::vector<Value> read_lanes(const Json& owner) {
    const auto& value = owner.at("value");
    return value.is_array() ? value.get<std::vector<Value>>() : std::vector{value.get<Value>()};
}

Type read_type(const Json& owner) {
    return parse_type(owner.at("type").get<std::string>());
}

template <class Named>
std::size_t place_by_name(const std::vector<Named>& all, const std::string& name) {
    if (const auto place = place_of(all, name)) return *place;
    throw InputError(fmt::format("the Plan's argument \"{}\" is not declared", name));
}

Json argument_json(const Plan& plan, const LaunchArgument& argument) {
    return by_kind(
        argument,
        [&](const BufferArgument& buffer) {
            return Json{{"buffer", plan.buffers.at(buffer.index).name}};
        },
        [&](const ScalarArgument& scalar) {
            return Json{{"scalar", plan.scalars.at(scalar.index).name}};
        },
        [](const ConstantArgument& constant) {
            return Json{{"type", to_text(constant.type)}, {"value", lanes_json(constant.lanes)}};
        },
        [](const LocalArgument& local) {
            return Json{{"local_bytes", local.size_bytes}};
        });
}

LaunchArgument read_argument(const Plan& plan, const Json& json) {
    if (json.contains("buffer")) return BufferArgument{place_by_name(plan.buffers, json["buffer"])};
    if (json.contains("scalar")) return ScalarArgument{place_by_name(plan.scalars, json["scalar"])};
    if (json.contains("value")) return ConstantArgument{read_type(json), read_lanes(json)};
    if (json.contains("local_bytes")) return LocalArgument{json["local_bytes"].get<std::size_t>()};
    throw InputError(fmt::format("the Plan's argument {} is of an unknown kind", json.dump()));
}

}  // namespace

void to_json(Json& json, const Plan& plan) {
    json = {{"version", plan_version}};
    for (const auto* key : {"programs", "buffers", "scalars", "launches"})
        json[key] = Json::array();
    for (const auto& program : plan.programs) {
        json["programs"].push_back({{"source", program.source},
                                    {"options", program.options},
                                    {"defines", program.defines}});
    }
    for (const auto& buffer : plan.buffers) {
        json["buffers"].push_back({{"name", buffer.name},
                                   {"role", to_text(buffer.role)},
                                   {"type", to_text(buffer.type)},
                                   {"size", buffer.size},
                                   {"clear", buffer.clear}});
    }
    for (const auto& scalar : plan.scalars) {
        json["scalars"].push_back({{"name", scalar.name},
                                   {"type", to_text(scalar.type)},
                                   {"value", lanes_json(scalar.lanes)}});
    }
    for (const auto& launch : plan.launches) {
        auto arguments = Json::array();
        for (const auto& argument : launch.arguments) {
            arguments.push_back(argument_json(plan, argument));
        }
        json["launches"].push_back({{"program", launch.program},
                                    {"kernel", launch.kernel},
                                    {"args", std::move(arguments)},
                                    {"global", launch.global},
                                    {"local", launch.local.empty() ? Json() : Json(launch.local)}});
    }
}

void from_json(const Json& json, Plan& plan) {
    if (json.at("version") != plan_version) {
        throw InputError(fmt::format("the Plan has version {}, and this ktune reads version {}",
                                     json["version"].dump(), plan_version));
    }
    plan = {};
    for (const auto& program : json.at("programs")) {
        plan.programs.push_back({.source = program.at("source"),
                                 .options = program.at("options"),
                                 .defines = program.value("defines", Json::object())});
    }
    for (const auto& buffer : json.at("buffers")) {
        plan.buffers.push_back({.name = buffer.at("name"),
                                .role = parse_role(buffer.at("role").get<std::string>()),
                                .type = read_type(buffer),
                                .size = buffer.at("size"),
                                .clear = buffer.at("clear")});
    }
    for (const auto& scalar : json.at("scalars")) {
        plan.scalars.push_back(
            {.name = scalar.at("name"), .type = read_type(scalar), .lanes = read_lanes(scalar)});
    }
    for (const auto& entry : json.at("launches")) {
        Launch launch{.program = entry.at("program"), .kernel = entry.at("kernel")};
        if (launch.program >= plan.programs.size()) {
            throw InputError(fmt::format("the Plan has no program {}", launch.program));
        }
        for (const auto& argument : entry.at("args")) {
            launch.arguments.push_back(read_argument(plan, argument));
        }
        entry.at("global").get_to(launch.global);
        if (!entry.at("local").is_null()) entry["local"].get_to(launch.local);
        plan.launches.push_back(std::move(launch));
    }
}

}  // namespace ktune
