#include "db/formats/results.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "db/formats/fields.hpp"
#include "tuner/base/hash.hpp"

namespace ktune {
namespace {

/// The names of each kernel's params, by its name and hash.
using ParamNames = std::map<std::pair<std::string, std::string>, std::set<std::string>>;

/// Later results are dated after a key's newest, so there must be room after it.
void check_date(std::int64_t date_us) {
    constexpr std::int64_t year_10000_us = 253'402'300'800'000'000;
    if (date_us < 0) throw InputError("date_us is negative");
    if (date_us >= year_10000_us) throw InputError("date_us is past the year 9999");
}

Json kernel_document(const PortableKernel& kernel) {
    Json json{{"name", kernel.name},
              {"hash", kernel.hash},
              {"date_us", kernel.date_us},
              {"params", Json::array()}};
    for (const auto& param : kernel.params) {
        json["params"].push_back({{"name", param.name}, {"values", param.values}});
    }
    if (!kernel.constraints.empty()) json["constraints"] = kernel.constraints;
    if (kernel.files.main.empty()) return json;
    json["main"] = kernel.files.main;
    json["files"] = kernel.files.texts;
    for (const auto& [path, file] : kernel.files.data) json["data"][path] = file.hash;
    return json;
}

Json set_heading(const ResultSet& set) {
    Json json{{"kernel", set.kernel},
              {"hash", set.hash},
              {"device", set.device},
              {"problem", set.problem},
              {"races", set.races}};
    if (!set.inputs.empty()) json["inputs"] = set.inputs;
    return json;
}

PortableKernel read_portable_kernel(const Json& json) {
    PortableKernel kernel{.name = json.at("name"), .hash = json.at("hash")};
    if (kernel.name.empty()) throw InputError("the kernel's name is empty");
    read_items(json, "params", [&](const Json& param) {
        kernel.params.push_back({param.at("name"), param.at("values").get<std::vector<Value>>()});
        if (kernel.params.back().values.empty()) throw InputError("the param has no values");
    });
    kernel.constraints = json.value("constraints", kernel.constraints);
    kernel.date_us = json.value("date_us", kernel.date_us);
    check_date(kernel.date_us);
    if (!json.contains("main")) return kernel;
    json.at("main").get_to(kernel.files.main);
    json.at("files").get_to(kernel.files.texts);
    for (const auto& [path, hash] : json.value("data", std::map<std::string, std::string>())) {
        kernel.files.data[path].hash = hash;
    }
    return kernel;
}

void check_exported_trial(const Trial& trial, const std::set<std::string>& params) {
    const auto same_name = [](const auto& value, const auto& name) { return value.first == name; };
    if (!std::equal(trial.config.begin(), trial.config.end(), params.begin(), params.end(),
                    same_name)) {
        throw InputError(fmt::format("the Config \"{}\" does not have the kernel's params",
                                     to_text(trial.config)));
    }
    if (trial.status == Status::ok) checked_time(trial.time_us);
    check_date(trial.date_us);
}

Race read_exported_race(const Json& json, const std::set<std::string>& params) {
    auto race = json.get<Race>();
    for (const auto& entry : race.entries) {
        check_exported_trial(entry, params);
        if (entry.status != Status::ok) throw InputError("an entry of the race is not ok");
    }
    if (race.default_time_us) checked_time(*race.default_time_us);
    check_date(race.date_us);
    return race;
}

ResultSet read_result_set(const Json& json, const ParamNames& known) {
    ResultSet set{.kernel = json.at("kernel"), .hash = json.at("hash")};
    json.at("device").get_to(set.device);
    json.at("problem").get_to(set.problem);
    set.inputs = json.value("inputs", set.inputs);
    if (set.device.name.empty()) throw InputError("the device's name is empty");
    const auto params = known.find({set.kernel, set.hash});
    if (params == known.end()) {
        throw InputError(fmt::format("\"kernels\" has no \"{}\" with this hash", set.kernel));
    }
    read_items(json, "trials", [&](const Json& trial) {
        check_exported_trial(set.trials.emplace_back(trial.get<Trial>()), params->second);
    });
    read_items(json, "races", [&](const Json& race) {
        set.races.push_back(read_exported_race(race, params->second));
    });
    return set;
}

template <class Items, class Write>
std::string list_of_lines(const Items& items, Write write) {
    std::string text = "[";
    for (const auto& item : items) text += (text.size() == 1 ? "\n" : ",\n") + write(item);
    return text + ']';
}

}  // namespace

std::string placeholder_hash(const std::vector<Param>& params) {
    std::set<std::string> names;
    for (const auto& param : params) names.insert(param.name);
    return '?' + content_hash(to_json_text(names));
}

bool is_placeholder_hash(const std::string& hash) {
    return hash.empty() || hash.front() == '?';
}

void add_results(Results& results, Results more) {
    std::ranges::move(more.devices, std::back_inserter(results.devices));
    std::ranges::move(more.kernels, std::back_inserter(results.kernels));
    std::ranges::move(more.sets, std::back_inserter(results.sets));
}

std::vector<Param> params_of(const Results& results, const ResultSet& set) {
    auto params = std::ranges::find_if(results.kernels, [&](const PortableKernel& kernel) {
                      return kernel.name == set.kernel && kernel.hash == set.hash;
                  })->params;
    add_tried_values(params, stream_of(set.trials));
    return params;
}

void add_tried_values(std::vector<Param>& params, const TrialStream& trials, std::size_t most) {
    std::vector<std::set<Value>> seen;
    seen.reserve(params.size());
    for (const auto& param : params) seen.emplace_back(param.values.begin(), param.values.end());
    std::size_t added = 0;
    trials([&](const Trial& trial) {
        for (std::size_t i = 0; i < params.size(); ++i) {
            const auto& value = trial.config.at(params[i].name);
            if (!seen[i].insert(value).second) continue;
            if (++added > most) {
                throw InputError(fmt::format("its params take over {} values in all", most),
                                 "limit");
            }
            params[i].values.push_back(value);
        }
    });
}

TrialStream stream_of(const std::vector<Trial>& trials) {
    return [&trials](const auto& visit) {
        for (const auto& trial : trials) visit(trial);
    };
}

ResultStream stream_of(const Results& results) {
    return {results.devices, results.kernels, [&results](const SetVisitor& visit) {
                for (const auto& set : results.sets) visit(set, stream_of(set.trials));
            }};
}

Results collect_results(ResultStream stream) {
    Results results{std::move(stream.devices), std::move(stream.kernels)};
    stream.each_set([&](const ResultSet& set, const TrialStream& trials) {
        auto& collected = results.sets.emplace_back(set).trials;
        collected.clear();
        trials([&](const Trial& trial) { collected.push_back(trial); });
    });
    return results;
}

Json export_document(const Results& results) {
    Json document{{"format", "ktune"},
                  {"version", export_version},
                  {"devices", results.devices},
                  {"kernels", Json::array()},
                  {"results", Json::array()}};
    for (const auto& kernel : results.kernels)
        document["kernels"].push_back(kernel_document(kernel));
    for (const auto& set : results.sets) {
        document["results"].push_back(set_heading(set));
        document["results"].back()["trials"] = set.trials;
    }
    return document;
}

Results read_export(const Json& document) {
    if (!document.is_object() || document.value("format", Json()) != "ktune") {
        throw InputError("this is not an export of ktune's");
    }
    if (document.at("version") != export_version) {
        throw InputError(
            fmt::format("this export has version {}, and this ktune reads version {}; "
                        "upgrade ktune",
                        document["version"].dump(), export_version));
    }
    Results results;
    ParamNames known;
    read_items(document, "devices",
               [&](const Json& device) { results.devices.push_back(device.get<Device>()); });
    read_items(document, "kernels", [&](const Json& json) {
        const auto& kernel = results.kernels.emplace_back(read_portable_kernel(json));
        auto& names = known[{kernel.name, kernel.hash}];
        for (const auto& param : kernel.params) names.insert(param.name);
        if (names.size() != kernel.params.size()) {
            throw InputError("a param is there twice, or versions with one hash differ in params");
        }
    });
    read_items(document, "results",
               [&](const Json& set) { results.sets.push_back(read_result_set(set, known)); });
    return results;
}

ResultStream stream_export(const JsonPart& document) {
    auto head = read_export(document.parse_except("results"));
    ParamNames known;
    for (const auto& kernel : head.kernels) {
        auto& names = known[{kernel.name, kernel.hash}];
        for (const auto& param : kernel.params) names.insert(param.name);
    }
    const auto each_set = [sets = document.find("results").value(),
                           known](const SetVisitor& visit) {
        std::size_t index = 0;
        sets.each_item([&](const JsonPart& item) {
            const auto place = fmt::format("results[{}]", index++);
            const auto set = reading_at(
                place, [&] { return read_result_set(item.parse_except("trials"), known); });
            const auto& params = known.at({set.kernel, set.hash});
            visit(set, stream_trials(item.find("trials").value(), place + ": trials",
                                     [&](const Json& json) {
                                         auto trial = json.get<Trial>();
                                         check_exported_trial(trial, params);
                                         return trial;
                                     }));
        });
    };
    return {std::move(head.devices), std::move(head.kernels), each_set};
}

void write_export(const ResultStream& results, const std::function<void(std::string_view)>& write) {
    const auto kernel_line = [](const auto& kernel) {
        return to_json_text(kernel_document(kernel));
    };
    write(fmt::format(
        "{{\"format\":\"ktune\",\"version\":{},\n\"devices\":{},\n\"kernels\":", export_version,
        list_of_lines(results.devices, [](const Json& item) { return to_json_text(item); })));
    write(list_of_lines(results.kernels, kernel_line));
    write(",\n\"results\":[");
    const char* before_set = "\n";
    results.each_set([&](const ResultSet& set, const TrialStream& trials) {
        auto heading = to_json_text(set_heading(set));
        heading.pop_back();
        write(std::exchange(before_set, ",\n") + heading + ",\"trials\":[");
        const char* before_trial = "\n";
        trials([&](const Trial& trial) {
            write(std::exchange(before_trial, ",\n") + to_json_text(trial));
        });
        write("]}");
    });
    write("]}\n");
}

std::string export_text(const Results& results) {
    std::string text;
    write_export(stream_of(results), [&](std::string_view part) { text += part; });
    return text;
}

}  // namespace ktune
