#include "db/formats/other_tuners.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <tuple>
#include <utility>

#include "db/formats/fields.hpp"

// The formats that ktune only reads. Each is a list of records, which name their own kernel, device
// or Problem.
namespace ktune {
namespace {

/// A set takes several times the memory of a record's text.
constexpr std::size_t most_record_sets = 10'000;

struct TunerRecord {
    std::string kernel;
    std::string device;
    Problem problem;
    Trial trial;
};

/// Gives nothing for an item that is no result.
using RecordReader = std::function<std::optional<TunerRecord>(const Json& item, std::size_t index)>;

/// Sorts the items of a list into sets. Each is kept as text, and read again at every visit.
std::vector<OtherSet> sets_of_records(const JsonPart& list, const std::string& place,
                                      const RecordReader& read) {
    if (!list.is_array()) throw InputError(fmt::format("\"{}\" must be a list", place));
    using Key = std::tuple<std::string, std::string, Problem, std::vector<std::string>>;
    using Items = std::vector<std::pair<JsonPart, std::size_t>>;
    std::map<Key, std::shared_ptr<Items>> groups;
    std::vector<OtherSet> sets;
    std::size_t count = 0;
    list.each_item([&](const JsonPart& item) {
        const auto index = count++;
        const auto record = reading_at(fmt::format("{}[{}]", place, index), [&] {
            auto own = read(item.parse(), index);
            if (own && own->trial.config.empty()) throw InputError("it has no params");
            return own;
        });
        if (!record) return;
        std::vector<std::string> names;
        names.reserve(record->trial.config.size());
        for (const auto& value : record->trial.config) names.push_back(value.first);
        auto& items = groups[{record->kernel, record->device, record->problem, names}];
        if (!items) {
            if (sets.size() == most_record_sets) {
                throw InputError(
                    fmt::format("it holds results of over {} Problems", most_record_sets), "limit");
            }
            items = std::make_shared<Items>();
            auto& set = sets.emplace_back();
            set.heading = {.kernel = record->kernel,
                           .device = {.name = record->device},
                           .problem = record->problem};
            for (const auto& name : names) set.params.push_back({name});
            set.trials = [items, read](const auto& visit) {
                for (const auto& each : *items)
                    visit(read(each.first.parse(), each.second).value().trial);
            };
        }
        items->emplace_back(item, index);
    });
    return sets;
}

std::string text_field(const Json& object, const char* name) {
    return reading_at(name, [&] { return object.value(name, ""); });
}

/// The precision and the sizes. `alpha` and `beta` are scalars, which do not tell Problems apart.
Problem clblast_problem(const Json& document) {
    Problem problem;
    for (const auto& field : document.items()) {
        const auto& name = field.key();
        const bool is_size = name.starts_with("arg_") && name != "arg_alpha" && name != "arg_beta";
        if (!is_size && name != "precision") continue;
        problem[is_size ? name.substr(4) : name] = parse_value(python_value(field.value()).text());
    }
    return problem;
}

/// Reads `VW=2 WGS=128`.
Config clblast_winner(const Json& document) {
    Config config;
    std::istringstream words(text_field(document, "best_parameters"));
    for (std::string word; words >> word;) {
        const auto sign = word.find('=');
        config[word.substr(0, sign)] = parse_value(word.substr(sign + 1));
    }
    return config;
}

/// CLBlast rounds its times to microseconds after it has picked its winner, so another Config may
/// have the same time. The winner's is then made less by the least that a number can be.
void settle_tie(OtherSet& set, const Config& winner) {
    std::map<double, int> fastest;
    set.trials([&](const Trial& trial) {
        if (trial.status == Status::ok) ++fastest[trial.time_us];
        if (fastest.size() > 1) fastest.erase(std::prev(fastest.end()));
    });
    if (fastest.empty() || fastest.begin()->second == 1) return;
    set.trials = [all = set.trials, winner, tied_us = fastest.begin()->first](const auto& visit) {
        all([&](const Trial& trial) {
            auto own = trial;
            if (own.config == winner && own.time_us == tied_us)
                own.time_us = std::nextafter(tied_us, 0.0);
            visit(own);
        });
    };
}

Status ktt_status(const std::string& word) {
    static const std::map<std::string, Status> statuses{
        {"ok", Status::ok},
        {"compilationfailed", Status::build_failed},
        {"computationfailed", Status::launch_failed},
        {"devicelimitsexceeded", Status::launch_failed},
        {"validationfailed", Status::wrong}};
    const auto found = statuses.find(boost::to_lower_copy(word));
    if (found != statuses.end()) return found->second;
    throw InputError(
        fmt::format("unknown Status \"{:.100}\"; known: Ok, CompilationFailed, ComputationFailed, "
                    "DeviceLimitsExceeded, ValidationFailed",
                    word));
}

}  // namespace

OtherResults read_clblast(const JsonPart& file) {
    const auto document = file.parse_except("results");
    auto device = text_field(document, "device");
    if (device.empty()) device = text_field(document, "clblast_device_name");
    const auto read = [device, problem = clblast_problem(document)](const Json& result,
                                                                    std::size_t /*index*/) {
        TunerRecord record{result.at("kernel"), device, problem};
        // The tuner that picks between two kernels writes a score where the time should be.
        if (record.kernel.ends_with("_kernel_selection")) refuse_objectives({"score"});
        for (const auto& value : result.at("parameters").get_ref<const Json::object_t&>())
            record.trial.config[value.first] = python_value(value.second).integer();
        take_time(record.trial, result.at("time"), 1e3);
        return record;
    };
    auto sets = sets_of_records(file.find("results").value(), "results", read);
    const auto winner = clblast_winner(document);
    for (auto& set : sets) settle_tie(set, winner);
    return {std::move(sets)};
}

OtherResults read_ktt(const JsonPart& file) {
    const auto metadata = file.parse_except("Results").at("Metadata");
    const auto unit_us =
        reading_at("Metadata", [&] { return microseconds_in(metadata.at("TimeUnit")); });
    const auto read = [unit_us, device = text_field(metadata, "Device"),
                       date_us = read_timestamp(metadata.value("Timestamp", Json()))](
                          const Json& result, std::size_t /*index*/) {
        TunerRecord record{result.at("KernelName"), device};
        auto& trial = record.trial;
        read_items(result, "Configuration", [&](const Json& pair) {
            const auto value = python_value(pair.at("Value"));
            // A program that saves the file again may write 32 as 32.0.
            const bool whole = value.is_float() && text_field(pair, "ValueType").ends_with("Int");
            trial.config[pair.at("Name").get<std::string>()] = whole ? value.integer() : value;
        });
        trial.date_us =
            result.contains("Timestamp") ? read_timestamp(result["Timestamp"]) : date_us;
        const auto word = result.at("Status").get<std::string>();
        trial.status = ktt_status(word);
        if (trial.status == Status::ok) {
            take_time(trial, result.at("TotalDuration"), unit_us);
        } else {
            trial.evidence = word;
        }
        return record;
    };
    return {sets_of_records(file.find("Results").value(), "Results", read)};
}

OtherResults read_wisdom(const JsonPart& lines) {
    Json header;
    lines.each_item([&](const JsonPart& line) {
        if (header.is_null()) header = line.parse();
    });
    if (const auto objective = text_field(header, "objective");
        !objective.empty() && boost::to_lower_copy(objective) != "time") {
        refuse_objectives({objective});
    }
    std::vector<std::string> names;
    read_items(header, "tunable_parameters",
               [&](const Json& name) { names.push_back(name.get<std::string>()); });
    const auto read = [names, kernel = text_field(header, "key")](
                          const Json& line, std::size_t index) -> std::optional<TunerRecord> {
        if (index == 0) return std::nullopt;
        const auto& values = line.at("config");
        if (!values.is_array() || values.size() != names.size()) {
            throw InputError(fmt::format(
                "\"config\" must list {} values, one for each of the first line's params",
                names.size()));
        }
        const auto environment = line.value("environment", Json::object());
        TunerRecord record{kernel, text_field(environment, "device_name"),
                           read_problem_size(line.at("problem_size"))};
        for (std::size_t i = 0; i < names.size(); ++i)
            record.trial.config[names[i]] = python_value(values[i]);
        record.trial.date_us = read_timestamp(environment.value("date", Json()));
        take_time(record.trial, line.at("time"), 1e3);
        return record;
    };
    return {sets_of_records(lines, "records", read)};
}

void refuse_objectives(const std::set<std::string>& objectives) {
    throw InputError(
        fmt::format("it was tuned for {} and has no time, which is what ktune ranks Configs by",
                    quoted_names(objectives)));
}

}  // namespace ktune
