#include <array>
#include <boost/algorithm/string/join.hpp>

#include "db/formats/fields.hpp"
#include "db/formats/other_tuners.hpp"

namespace ktune {
namespace {

/// The time that marks a failure in the files of Kernel Tuner 0.4.1 and earlier.
constexpr double old_failure_time = 1e20;

constexpr auto compilation_failed = "CompilationFailedConfig";
constexpr auto runtime_failed = "RuntimeFailedConfig";
constexpr auto invalid_config = "InvalidConfig";

/// One size is `n`, and several are `nx`, `ny` and `nz`. Text, such as "callable", is no size.
Problem read_problem_size(const Json& size) {
    const auto sizes = size.is_array() ? size : Json::array({size});
    constexpr std::array names{"nx", "ny", "nz"};
    Problem problem;
    for (std::size_t axis = 0; axis < std::min(sizes.size(), names.size()); ++axis) {
        if (!sizes[axis].is_number()) continue;
        problem[sizes.size() == 1 ? "n" : names.at(axis)] = sizes[axis].get<Value>().integer();
    }
    return problem;
}

/// The word for an entry's failure, wherever its version of Kernel Tuner puts it.
std::optional<std::string> cache_failure(const Json& entry, const std::string& objective) {
    for (const auto& field : {std::string("__error__"), std::string("time"), objective}) {
        if (!entry.contains(field) || !entry[field].is_string()) continue;
        if (!parse_value(entry[field].get<std::string>()).is_string()) {
            throw InputError(fmt::format("\"{}\" is a number in quotes; remove them", field));
        }
        return entry[field];
    }
    const auto& time = entry.at("time");
    if (time.is_null() || time.get<double>() >= old_failure_time) return "no time was recorded";
    return std::nullopt;
}

Trial read_cache_entry(const Json& entry, const std::vector<Param>& params,
                       const std::string& objective) {
    Trial trial;
    for (const auto& param : params) trial.config[param.name] = python_value(entry.at(param.name));
    trial.date_us = read_timestamp(entry.value("timestamp", Json()));
    if (const auto failure = cache_failure(entry, objective)) {
        trial.status =
            *failure == compilation_failed ? Status::build_failed : Status::launch_failed;
        trial.evidence = *failure;
    } else {
        trial.time_us = checked_time(entry.at("time").get<double>() * 1e3);
        if (entry.contains("times")) trial.repeats = std::ssize(entry["times"]);
    }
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

ResultStream read_kernel_tuner(const JsonPart& file) {
    const auto document = file.parse_except("cache");
    PortableKernel kernel;
    read_items(document, "tune_params_keys", [&](const Json& name) {
        auto& param = kernel.params.emplace_back(Param{name.get<std::string>()});
        for (const auto& value : document.at("tune_params").at(param.name)) {
            param.values.push_back(python_value(value));
        }
    });
    const auto text_of = [&](const char* field, const char* otherwise) {
        return reading_at(field, [&] { return document.value(field, otherwise); });
    };
    ResultSet set{.kernel = text_of("kernel_name", ""),
                  .device = {.name = text_of("device_name", "")}};
    set.problem =
        document.value("ktune_problem", read_problem_size(document.value("problem_size", Json())));
    const auto objective = text_of("objective", "time");
    if (!document.at("cache").is_object()) throw InputError("\"cache\" must be an object");
    const auto trials = [cache = file.find("cache").value(), params = kernel.params,
                         objective](const auto& visit) {
        cache.each_member([&](const std::string& key, const JsonPart& entry) {
            visit(reading_at(fmt::format("cache[\"{:.200}\"]", key),
                             [&] { return read_cache_entry(entry.parse(), params, objective); }));
        });
    };
    return single_set(std::move(kernel), set, trials);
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
