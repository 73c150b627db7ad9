#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <optional>
#include <set>
#include <utility>

#include "db/formats/fields.hpp"
#include "db/formats/other_tuners.hpp"

namespace ktune {
namespace {

using Invalidity = std::pair<std::string_view, Status>;

/// Reading takes the first row with the word, and writing the first with the status.
constexpr std::array<Invalidity, 7> invalidities{{
    {"correct", Status::ok},
    {"compile", Status::build_failed},
    {"runtime", Status::launch_failed},
    {"runtime", Status::crashed},
    {"correctness", Status::wrong},
    {"timeout", Status::timeout},
    {"constraints", Status::launch_failed},
}};

/// The microseconds in a measurement's unit, or nothing if it measures something else.
std::optional<double> t4_unit_us(const Json& measurement, const std::string& file_unit) {
    const auto name = boost::to_lower_copy(measurement.at("name").get<std::string>());
    const auto unit = measurement.value("unit", "");
    if (name == "time") return microseconds_in(unit.empty() ? file_unit : unit);
    return find_time_unit(unit.empty() && name.find("time") != std::string::npos ? file_unit
                                                                                 : unit);
}

/// The objectives of a result that are no times.
std::set<std::string> t4_objectives(const Json& result, const std::string& file_unit) {
    auto names = result.value("objectives", std::set<std::string>());
    std::erase_if(names, [](const auto& name) { return boost::to_lower_copy(name) == "time"; });
    for (const auto& measurement : result.value("measurements", Json::array())) {
        const auto name = measurement.at("name").get<std::string>();
        if (names.contains(name) && t4_unit_us(measurement, file_unit)) names.erase(name);
    }
    return names;
}

/// Takes the measurement named `time`, else the first objective that is a time, else the mean of
/// the runs.
void take_t4_time(Trial& trial, const Json& result, const std::string& file_unit) {
    auto wanted = result.value("objectives", std::vector<std::string>());
    wanted.insert(wanted.begin(), "time");
    const auto measurements = result.value("measurements", Json::array());
    for (const auto& name : wanted) {
        for (const auto& measurement : measurements) {
            if (measurement.at("name") != name) continue;
            if (const auto unit_us = t4_unit_us(measurement, file_unit))
                return take_time(trial, measurement.at("value"), *unit_us);
        }
    }
    const auto runs = result.value("times", Json::object()).value("runtimes", Json::array());
    if (runs.empty()) {
        if (const auto others = t4_objectives(result, file_unit); !others.empty())
            refuse_objectives(others);
        throw InputError("it is correct, but has no time and no runtimes");
    }
    double sum_us = 0;
    for (const auto& run : runs) {
        take_time(trial, run, microseconds_in(file_unit));
        sum_us += std::exchange(trial.time_us, 0);
    }
    if (trial.status == Status::ok) trial.time_us = sum_us / static_cast<double>(runs.size());
}

Trial read_t4_result(const Json& result, const std::string& file_unit) {
    Trial trial;
    for (const auto& value : result.at("configuration").get_ref<const Json::object_t&>()) {
        trial.config[value.first] = python_value(value.second);
    }
    trial.date_us = read_timestamp(result.value("timestamp", Json()));
    const auto word = boost::to_lower_copy(result.at("invalidity").get<std::string>());
    const auto* const invalidity = std::ranges::find(invalidities, word, &Invalidity::first);
    if (invalidity == invalidities.end()) {
        throw InputError(
            fmt::format("unknown invalidity \"{}\"; known: correct, compile, runtime, "
                        "correctness, timeout, constraints",
                        word));
    }
    trial.status = invalidity->second;
    if (trial.status != Status::ok) {
        trial.evidence = "invalidity: " + word;
        return trial;
    }
    take_t4_time(trial, result, file_unit);
    if (trial.status == Status::ok)
        trial.repeats = std::ssize(result.value("times", Json::object()).value("runtimes", Json()));
    return trial;
}

Json t4_result(const Trial& trial) {
    const bool ok = trial.status == Status::ok;
    const auto time = ok ? Json(trial.time_us / 1e3) : Json(to_text(trial.status));
    return {
        {"timestamp", timestamp_text(trial.date_us)},
        {"configuration", trial.config},
        {"times", {{"runtimes", ok ? Json::array({time}) : Json::array()}}},
        {"invalidity", std::ranges::find(invalidities, trial.status, &Invalidity::second)->first},
        {"correctness", ok ? 1 : 0},
        {"measurements", Json::array({{{"name", "time"}, {"value", time}, {"unit", "ms"}}})},
        {"objectives", Json::array({"time"})}};
}

}  // namespace

OtherResults read_t4(const JsonPart& file) {
    const auto document = file.parse_except("results");
    const auto metadata = document.value("metadata", Json::object());
    const auto unit = metadata.value("timeunit", "milliseconds");
    const auto ours = metadata.value("ktune", Json::object());
    OtherResults file_results;
    auto& set = file_results.sets.emplace_back();
    set.heading = {.kernel = ours.value("kernel", ""),
                   .device = {.name = ours.value("device", "")},
                   .problem = ours.value("problem", Problem())};
    const auto results = file.find("results").value();
    if (!results.is_array()) throw InputError("\"results\" must be a list");
    // A failed result may lack its measurements, so the first correct one gives the objectives.
    std::optional<Config> first;
    bool settled = false;
    std::size_t index = 0;
    results.each_item([&](const JsonPart& item) {
        if (settled) return;
        reading_at(fmt::format("results[{}]", index++), [&] {
            const auto result = item.parse();
            const auto trial = read_t4_result(result, unit);
            if (!first) first = trial.config;
            settled = trial.status == Status::ok;
            if (settled) file_results.objectives = t4_objectives(result, unit);
        });
    });
    if (!first) throw InputError("\"results\" is empty");
    for (const auto& value : *first) set.params.push_back({value.first});
    const auto read = [unit, names = *first](const Json& result) {
        auto trial = read_t4_result(result, unit);
        if (!std::equal(trial.config.begin(), trial.config.end(), names.begin(), names.end(),
                        [](const auto& a, const auto& b) { return a.first == b.first; })) {
            throw InputError("its configuration has other params than the first result's");
        }
        return trial;
    };
    set.trials = stream_trials(results, "results", read);
    return file_results;
}

std::string t4_text(const ResultSet& set) {
    const Json metadata{
        {"timeunit", "milliseconds"},
        {"ktune", {{"kernel", set.kernel}, {"device", set.device.name}, {"problem", set.problem}}}};
    std::vector<std::string> lines;
    lines.reserve(set.trials.size());
    for (const auto& trial : set.trials) lines.push_back(to_json_text(t4_result(trial)));
    return fmt::format("{{\"schema_version\":\"1.0.0\",\n\"metadata\":{},\n\"results\":[\n{}]}}\n",
                       to_json_text(metadata), boost::join(lines, ",\n"));
}

}  // namespace ktune
