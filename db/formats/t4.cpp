#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <numeric>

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

double microseconds_in(const std::string& unit) {
    // "miliseconds" is how the Auto-Tuning Association's own files spell it.
    static const std::map<std::string, double> units{{"ns", 1e-3},
                                                     {"nanoseconds", 1e-3},
                                                     {"us", 1},
                                                     {"µs", 1},
                                                     {"microseconds", 1},
                                                     {"ms", 1e3},
                                                     {"milliseconds", 1e3},
                                                     {"miliseconds", 1e3},
                                                     {"s", 1e6},
                                                     {"seconds", 1e6}};
    const auto found = units.find(boost::to_lower_copy(unit));
    if (found == units.end()) {
        throw InputError(fmt::format("\"{}\" is not a unit of time, such as ms or us", unit));
    }
    return found->second;
}

/// The measurement named `time`, else the first objective's, else the mean of the runs.
double t4_time_us(const Json& result, const std::string& file_unit) {
    auto wanted = result.value("objectives", std::vector<std::string>());
    wanted.insert(wanted.begin(), "time");
    const auto measurements = result.value("measurements", Json::array());
    for (const auto& name : wanted) {
        for (const auto& measurement : measurements) {
            if (measurement.at("name") != name) continue;
            const auto unit = measurement.value("unit", "");
            if (unit.empty() && boost::to_lower_copy(name).find("time") == std::string::npos)
                continue;
            return measurement.at("value").get<double>() *
                   microseconds_in(unit.empty() ? file_unit : unit);
        }
    }
    const auto runs = result.at("times").value("runtimes", std::vector<double>());
    if (runs.empty()) throw InputError("it is correct, but has no time and no runtimes");
    return std::accumulate(runs.begin(), runs.end(), 0.0) / runs.size() *
           microseconds_in(file_unit);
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
    if (trial.status == Status::ok) {
        trial.time_us = checked_time(t4_time_us(result, file_unit));
        trial.repeats = std::ssize(result.value("times", Json::object()).value("runtimes", Json()));
    } else {
        trial.evidence = "invalidity: " + word;
    }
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

ResultStream read_t4(const JsonPart& file) {
    const auto document = file.parse_except("results");
    const auto metadata = document.value("metadata", Json::object());
    const auto unit = metadata.value("timeunit", "milliseconds");
    const auto ours = metadata.value("ktune", Json::object());
    ResultSet set{.kernel = ours.value("kernel", ""),
                  .device = {.name = ours.value("device", "")},
                  .problem = ours.value("problem", Problem())};
    const auto results = file.find("results").value();
    if (!results.is_array()) throw InputError("\"results\" must be a list");
    std::optional<Config> first;
    results.each_item([&](const JsonPart& result) {
        if (first) return;
        first =
            reading_at("results[0]", [&] { return read_t4_result(result.parse(), unit).config; });
    });
    if (!first) throw InputError("\"results\" is empty");
    PortableKernel kernel;
    for (const auto& value : *first) kernel.params.push_back({value.first});
    const auto read = [unit, names = *first](const Json& result) {
        auto trial = read_t4_result(result, unit);
        if (!std::equal(trial.config.begin(), trial.config.end(), names.begin(), names.end(),
                        [](const auto& a, const auto& b) { return a.first == b.first; })) {
            throw InputError("its configuration has other params than the first result's");
        }
        return trial;
    };
    return single_set(std::move(kernel), set, stream_trials(results, "results", read));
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
