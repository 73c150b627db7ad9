#include "db/formats/recorded_space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <set>

#include "db/formats/csv.hpp"
#include "db/formats/result_file.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/file.hpp"
#include "tuner/base/text.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_recorded_bytes = std::size_t{128} << 20;

struct RecordedColumns {
    std::vector<std::string> params;  ///< By column; empty for one that is no param.
    std::size_t time = 0;
    double unit_us = 0;
    std::optional<std::size_t> status;
    std::optional<std::size_t> build;
};

RecordedColumns recorded_columns(const std::vector<std::string>& headings) {
    const std::map<std::string, double> units_us{
        {"time_s", 1e6}, {"time_ms", 1e3}, {"time_us", 1}, {"time_ns", 1e-3}};
    const std::set<std::string> exported{"kernel",  "device", "driver",  "problem",
                                         "repeats", "date",   "evidence"};
    const bool is_export = headings.front() == "kernel" && headings.back() == "evidence";

    RecordedColumns columns{.params = std::vector<std::string>(headings.size())};
    for (std::size_t column = 0; column < headings.size(); ++column) {
        const std::string& heading = headings[column];
        const std::string word = boost::to_lower_copy(heading);
        if (units_us.contains(word)) {
            if (columns.unit_us != 0) throw InputError("there are two time columns; keep one");
            columns.time = column;
            columns.unit_us = units_us.at(word);
        } else if (word == "status") {
            columns.status = column;
        } else if (word == "build_s") {
            if (columns.build) throw InputError("there are two build_s columns; keep one");
            columns.build = column;
        } else if (!heading.empty() && !(is_export && exported.contains(word))) {
            if (std::ranges::count(headings, heading) > 1) {
                throw InputError(fmt::format("two columns are headed \"{}\"", heading));
            }
            columns.params[column] = heading;
        }
    }
    if (columns.unit_us == 0) {
        throw InputError(
            "no column is headed time_s, time_ms, time_us or time_ns; the file must be UTF-8 text "
            "that starts with the headings, parted by commas, semicolons or tabs");
    }
    if (std::ranges::all_of(columns.params, &std::string::empty)) {
        throw InputError("no column holds a param");
    }
    return columns;
}

Trial recorded_trial(const RecordedColumns& columns, std::vector<std::string> cells) {
    // Some programs leave out the empty cells that end a row, and some add more.
    while (cells.size() > columns.params.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() > columns.params.size()) {
        throw InputError(
            fmt::format("{} cells stand under {} headings; write decimals with a point",
                        cells.size(), columns.params.size()));
    }
    cells.resize(columns.params.size());

    Trial trial;
    for (std::size_t column = 0; column < cells.size(); ++column) {
        const std::string& name = columns.params[column];
        if (name.empty()) continue;
        if (cells[column].empty()) throw InputError(fmt::format("\"{}\" has no value", name));
        const std::string word = boost::to_lower_copy(cells[column]);
        const Value value = parse_value(word == "true" || word == "false" ? word : cells[column]);
        // A spreadsheet may save 64 as 64.0.
        const bool whole = value.is_float() && std::abs(value.number()) < 0x1p53 &&
                           value.number() == std::floor(value.number());
        trial.config[name] = whole ? Value(value.integer()) : value;
    }

    const std::string& time = cells[columns.time];
    const std::string status = columns.status ? boost::to_lower_copy(cells[*columns.status]) : "";
    if (time.empty()) trial.status = Status::launch_failed;
    if (!status.empty()) trial.status = parse_status(status);
    if (trial.status != Status::ok) return trial;
    const Value value = parse_value(time);
    if (!value.is_string() && !value.is_bool()) trial.time_us = value.number() * columns.unit_us;
    if (!std::isfinite(trial.time_us) || trial.time_us <= 0) {
        throw InputError(fmt::format(
            "the time \"{}\" is no number above 0; leave it empty if the Config failed", time));
    }
    return trial;
}

/// A Config that failed before it was built may have no such time.
double recorded_build_s(const std::string& cell, const Trial& trial) {
    if (cell.empty() && trial.status != Status::ok) return 0;
    constexpr double longest_s = 1e6;
    const Value value = parse_value(cell);
    if (value.is_string() || value.is_bool() ||
        !(value.number() >= 0 && value.number() <= longest_s)) {
        throw InputError(fmt::format(
            "build_s is \"{}\"; give the seconds that the build took, from 0 to a million", cell));
    }
    return value.number();
}

RecordedSpace read_recorded_csv(const std::filesystem::path& path) {
    std::optional<RecordedColumns> columns;
    RecordedSpace space;
    std::map<Config, std::size_t> first_lines;
    const auto read_row = [&](std::vector<std::string> cells, std::size_t line) {
        if (!columns) {
            columns = recorded_columns(cells);
            return;
        }
        const auto build = columns->build;
        const std::string build_cell = build && *build < cells.size() ? cells[*build] : "";
        const Trial& trial = space.trials.emplace_back(recorded_trial(*columns, std::move(cells)));
        if (build) space.builds_s[trial.config] = recorded_build_s(build_cell, trial);
        const auto [first, fresh] = first_lines.emplace(trial.config, line);
        if (!fresh) {
            throw InputError(fmt::format("{} is on line {} too; keep one row for each Config",
                                         to_text(trial.config), first->second));
        }
    };
    read_csv(path, read_regular_file(path, most_recorded_bytes), read_row);
    if (space.trials.empty()) throw InputError(path.string() + " has no rows of Configs");
    return space;
}

bool holds_json(const std::filesystem::path& path) {
    std::string start(4096, '\0');
    open_regular_file(path).read(start.data(), std::ssize(start));
    // JSON opens with a brace, and gzip with 0x1F.
    const char first = boost::trim_left_copy(plain_text(start))[0];
    return first == '{' || first == '\x1F';
}

}  // namespace

RecordedSpace read_recorded_space(const std::filesystem::path& path) {
    if (!holds_json(path)) return read_recorded_csv(path);
    auto sets = read_result_file(path).sets;
    std::erase_if(sets, [](const ResultSet& set) { return set.trials.empty(); });
    if (sets.empty()) throw InputError(path.string() + " holds no Trials");
    if (sets.size() > 1) {
        throw InputError(
            fmt::format("{} holds {} Spaces; export just one kernel, Problem and device",
                        path.string(), sets.size()));
    }
    return {.trials = std::move(sets.front().trials)};
}

}  // namespace ktune
