#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>

#include "db/formats/fields.hpp"
#include "db/formats/other_tuners.hpp"

namespace ktune {
namespace {

constexpr auto compilation_failed = "CompilationFailedConfig";
constexpr auto runtime_failed = "RuntimeFailedConfig";
constexpr auto invalid_config = "InvalidConfig";

/// Kernel Tuner 1.4 and later list their objectives, and earlier ones name one.
std::set<std::string> other_objectives(const Json& document) {
    const auto given = document.value("objective", Json());
    if (given.is_null()) return {};
    auto names = (given.is_array() ? given : Json::array({given})).get<std::set<std::string>>();
    std::erase_if(names, [](const auto& name) { return boost::to_lower_copy(name) == "time"; });
    return names;
}

/// The word for an entry's failure, wherever its version of Kernel Tuner puts it.
std::optional<std::string> cache_failure(const Json& entry,
                                         const std::set<std::string>& objectives) {
    std::vector<std::string> fields{"__error__", "time"};
    fields.insert(fields.end(), objectives.begin(), objectives.end());
    for (const auto& field : fields) {
        if (!entry.contains(field) || !entry[field].is_string()) continue;
        const auto word = entry[field].get<std::string>();
        if (!means_no_time(word) && !parse_value(word).is_string()) {
            throw InputError(fmt::format("\"{}\" is a number in quotes; remove them", field));
        }
        return word;
    }
    return std::nullopt;
}

/// A program that saves the file again may write 32 as 32.0. The list of values says which it is.
Value listed_value(const Json& json, const Param& param) {
    auto value = python_value(json);
    if (!value.is_float()) return value;
    const auto same = std::ranges::find_if(param.values, [&](const Value& listed) {
        return (listed.is_integer() || listed.is_float()) && listed.number() == value.number();
    });
    return same == param.values.end() ? value : *same;
}

Trial read_cache_entry(const Json& entry, const std::vector<Param>& params,
                       const std::set<std::string>& objectives) {
    Trial trial;
    for (const auto& param : params)
        trial.config[param.name] = listed_value(entry.at(param.name), param);
    trial.date_us = read_timestamp(entry.value("timestamp", Json()));
    if (const auto failure = cache_failure(entry, objectives)) {
        trial.status =
            *failure == compilation_failed ? Status::build_failed : Status::launch_failed;
        trial.evidence = *failure;
        return trial;
    }
    if (!entry.contains("time") && !objectives.empty()) refuse_objectives(objectives);
    take_time(trial, entry.at("time"), 1e3);
    if (trial.status == Status::ok && entry.contains("times"))
        trial.repeats = std::ssize(entry["times"]);
    return trial;
}

std::string cache_entry_text(const Trial& trial, const std::vector<Param>& params) {
    Json entry = trial.config;
    if (trial.status == Status::ok) {
        entry["time"] = trial.time_us / 1e3;
        entry["times"] = Json::array({trial.time_us / 1e3});
    } else if (trial.status == Status::build_failed) {
        entry["time"] = compilation_failed;
    } else {
        entry["time"] = trial.evidence == invalid_config ? invalid_config : runtime_failed;
    }
    for (const auto* cost : {"compile_time", "verification_time", "benchmark_time", "strategy_time",
                             "framework_time"}) {
        entry[cost] = 0;
    }
    entry["timestamp"] = timestamp_text(trial.date_us);
    std::vector<std::string> key;
    for (const auto& param : params) {
        const auto& value = trial.config.at(param.name);
        key.push_back(!value.is_bool() ? value.text() : value.truth() ? "True" : "False");
    }
    return to_json_text(boost::join(key, ",")) + ": " + to_json_text(entry);
}

}  // namespace

OtherResults read_kernel_tuner(const JsonPart& file) {
    const auto document = file.parse_except("cache");
    OtherResults results;
    auto& set = results.sets.emplace_back();
    read_items(document, "tune_params_keys", [&](const Json& name) {
        auto& param = set.params.emplace_back(Param{name.get<std::string>()});
        for (const auto& value : document.at("tune_params").at(param.name)) {
            param.values.push_back(python_value(value));
        }
    });
    const auto text_of = [&](const char* field) {
        return reading_at(field, [&] { return document.value(field, ""); });
    };
    set.heading = {.kernel = text_of("kernel_name"), .device = {.name = text_of("device_name")}};
    set.heading.problem =
        document.value("ktune_problem", read_problem_size(document.value("problem_size", Json())));
    results.objectives = reading_at("objective", [&] { return other_objectives(document); });
    if (!document.at("cache").is_object()) throw InputError("\"cache\" must be an object");
    set.trials = [cache = file.find("cache").value(), params = set.params,
                  objectives = results.objectives](const auto& visit) {
        cache.each_member([&](const std::string& key, const JsonPart& entry) {
            visit(reading_at(fmt::format("cache[\"{:.200}\"]", key),
                             [&] { return read_cache_entry(entry.parse(), params, objectives); }));
        });
    };
    return results;
}

std::string kernel_tuner_text(const Results& results, const ResultSet& set,
                              const std::vector<std::string>& sizes) {
    const auto params = params_of(results, set);
    auto problem_size = Json::array();
    for (const auto& name : sizes) problem_size.push_back(set.problem.at(name));
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const auto& param : params) {
        names.push_back(to_json_text(param.name));
        values.push_back(names.back() + ": " + to_json_text(param.values));
    }
    std::vector<std::string> entries;
    entries.reserve(set.trials.size());
    for (const auto& trial : set.trials) entries.push_back(cache_entry_text(trial, params));
    // Kernel Tuner needs "cache" last, and the ending "}\n}" with no newline, to append to it.
    return fmt::format(
        "{{\n\"device_name\": {},\n\"kernel_name\": {},\n\"problem_size\": {},\n"
        "\"ktune_problem\": {},\n\"tune_params_keys\": [{}],\n\"tune_params\": {{{}}},\n"
        "\"objective\": \"time\",\n\"cache\": {{\n{}}}\n}}",
        to_json_text(set.device.name), to_json_text(set.kernel),
        to_json_text(sizes.size() == 1 ? problem_size[0] : problem_size), to_json_text(set.problem),
        boost::join(names, ", "), boost::join(values, ", "), boost::join(entries, ",\n"));
}

}  // namespace ktune
