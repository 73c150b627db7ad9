#include "tuner/plan/json.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

void write_basis(Json& json, const Basis& basis) {
    if (basis.checks != 0) json["checks"] = basis.checks;
    if (!basis.judge.empty()) json["judge"] = basis.judge;
}

Basis read_basis(const Json& json) {
    return {json.value("checks", 0), json.value("judge", Config{})};
}

}  // namespace

void to_json(Json& json, const Value& value) {
    if (value.is_bool()) {
        json = value.truth();
    } else if (value.is_integer()) {
        json = value.integer();
    } else if (value.is_float()) {
        json = value.number();
    } else {
        json = value.text();
    }
}

void from_json(const Json& json, Value& value) {
    if (json.is_boolean()) {
        value = json.get<bool>();
    } else if (json.is_number_unsigned() &&
               json.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max()) {
        throw InputError(json.dump() + " is too large: whole numbers have 64 bits");
    } else if (json.is_number_integer()) {
        value = json.get<std::int64_t>();
    } else if (json.is_number()) {
        value = json.get<double>();
    } else if (json.is_string()) {
        value = json.get<std::string>();
    } else {
        throw InputError(std::string("a value is a number, a boolean or a string, not ") +
                         json.type_name());
    }
}

void to_json(Json& json, const Trial& trial) {
    json = {{"config", trial.config}, {"status", to_text(trial.status)}};
    if (trial.status == Status::ok) json["time_us"] = trial.time_us;
    if (trial.repeats != 0) json["repeats"] = trial.repeats;
    if (!trial.evidence.empty()) json["evidence"] = trial.evidence;
    if (!trial.resources.empty()) json["resources"] = trial.resources;
    if (trial.date_us != 0) json["date_us"] = trial.date_us;
    write_basis(json, trial.basis);
}

void from_json(const Json& json, Trial& trial) {
    json.at("config").get_to(trial.config);
    trial.status = parse_status(json.at("status").get<std::string>());
    trial.time_us = trial.status == Status::ok ? json.at("time_us").get<double>() : 0;
    trial.repeats = json.value("repeats", std::int64_t{0});
    trial.evidence = json.value("evidence", "");
    trial.resources = json.value("resources", Resources());
    trial.date_us = json.value("date_us", std::int64_t{0});
    trial.basis = read_basis(json);
}

void to_json(Json& json, const SizeRange& range) {
    json = {{"least", range.least}, {"most", range.most}};
}

void from_json(const Json& json, SizeRange& range) {
    json.at("least").get_to(range.least);
    json.at("most").get_to(range.most);
    const auto bounds_one_size = [](const auto& least, const auto& most) {
        return least.first == most.first && least.second.is_integer() && most.second.is_integer();
    };
    if (!std::ranges::equal(range.least, range.most, bounds_one_size)) {
        throw InputError(R"(a range has a whole number for each size in both "least" and "most")");
    }
}

void to_json(Json& json, const LaunchShare& launch) {
    json = {{"kernel", launch.kernel}, {"share", launch.share}};
}

void from_json(const Json& json, LaunchShare& launch) {
    launch = {json.at("kernel").get<std::string>(), json.at("share").get<double>()};
}

void to_json(Json& json, const Race& race) {
    json = {{"entries", race.entries},
            {"checked_against", race.checked_against},
            {"exact_only", race.exact_only},
            {"date_us", race.date_us}};
    if (race.default_time_us) json["default_time_us"] = *race.default_time_us;
    write_basis(json, race.basis);
    if (!race.constraints.empty()) json["constraints"] = race.constraints;
    if (race.range) json["range"] = *race.range;
    if (!race.launches.empty()) json["launches"] = race.launches;
}

void from_json(const Json& json, Race& race) {
    json.at("entries").get_to(race.entries);
    if (race.entries.empty()) throw InputError("a race has no entries");
    json.at("checked_against").get_to(race.checked_against);
    json.at("exact_only").get_to(race.exact_only);
    json.at("date_us").get_to(race.date_us);
    race.default_time_us.reset();
    if (json.contains("default_time_us"))
        race.default_time_us = json["default_time_us"].get<double>();
    race.basis = read_basis(json);
    race.constraints = json.value("constraints", "");
    race.range.reset();
    if (json.contains("range")) race.range = json["range"].get<SizeRange>();
    race.launches = json.value("launches", std::vector<LaunchShare>{});
}

void to_json(Json& json, const DeviceIdentity& identity) {
    json = {{"platform", identity.platform},
            {"vendor", identity.vendor},
            {"name", identity.name},
            {"compute_units", identity.compute_units},
            {"driver", identity.driver}};
}

void from_json(const Json& json, DeviceIdentity& identity) {
    identity.platform = json.value("platform", "");
    identity.vendor = json.value("vendor", "");
    json.at("name").get_to(identity.name);
    identity.compute_units = json.value("compute_units", std::int64_t{0});
    identity.driver = json.value("driver", "");
}

void to_json(Json& json, const Device& device) {
    json = device.identity;
    json["type"] = device.type;
    json["make"] = device.make;
    json["max_work_group_size"] = device.max_work_group_size;
    json["max_work_item_sizes"] = device.max_work_item_sizes;
    json["local_mem_size"] = device.local_mem_size;
    json["global_mem_size"] = device.global_mem_size;
    json["max_alloc_size"] = device.max_alloc_size;
    json["fp64"] = device.fp64;
    json["extensions"] = device.extensions;
    if (!device.board.empty()) json["board"] = device.board;
    if (!device.pci_address.empty()) json["pci_address"] = device.pci_address;
    if (!device.padded_name.empty()) json["padded_name"] = device.padded_name;
    json["max_image_sides"] = device.max_image_sides;
}

void from_json(const Json& json, Device& device) {
    json.get_to(device.identity);
    json.at("type").get_to(device.type);
    json.at("make").get_to(device.make);
    json.at("max_work_group_size").get_to(device.max_work_group_size);
    json.at("max_work_item_sizes").get_to(device.max_work_item_sizes);
    json.at("local_mem_size").get_to(device.local_mem_size);
    json.at("global_mem_size").get_to(device.global_mem_size);
    json.at("max_alloc_size").get_to(device.max_alloc_size);
    json.at("fp64").get_to(device.fp64);
    json.at("extensions").get_to(device.extensions);
    device.board = json.value("board", "");
    device.pci_address = json.value("pci_address", "");
    device.padded_name = json.value("padded_name", "");
    device.max_image_sides = json.value("max_image_sides", Device().max_image_sides);
}

void to_json(Json& json, const DataFile& file) {
    json = {{"hash", file.hash}, {"path", file.path.string()}};
}

void from_json(const Json& json, DataFile& file) {
    file = {json.at("hash").get<std::string>(), json.at("path").get<std::string>()};
}

}  // namespace ktune
