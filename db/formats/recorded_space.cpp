#include "db/formats/recorded_space.hpp"

#include <fmt/core.h>
#include <optional>
#include <utility>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <set>

#include "db/formats/csv.hpp"
#include "db/formats/fields.hpp"
#include "db/formats/measured_columns.hpp"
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

/// A table as it was read, before it is known which of its columns are params.
struct RecordedTable {
    char separator = ',';
    std::optional<RecordedColumns> layout;
    std::vector<TableColumn> columns;
    std::vector<Trial> trials;  ///< With no Config yet.
    std::vector<std::size_t> lines;
    std::vector<double> builds_s;
    std::string time_with_comma;  ///< The last such cell.
    std::string time_with_point;
};

/// A cell's value. A comma in a number is a decimal one, but `1,234` is read so only between
/// semicolons, which is how the spreadsheets of such languages save a table.
Value recorded_value(const std::string& cell, char separator) {
    const std::string word = boost::to_lower_copy(cell);
    Value value = parse_value(word == "true" || word == "false" ? word : cell);
    if (const auto comma = cell.find(','); comma != std::string::npos) {
        const bool may_part_thousands = comma <= 3 && cell.size() == comma + 4 && cell[0] != '0';
        auto pointed = cell;
        pointed[comma] = '.';
        if (separator == ';' || !may_part_thousands) {
            if (auto number = parse_value(pointed); number.is_float()) value = std::move(number);
        }
    }
    // A spreadsheet may save 64 as 64.0.
    const bool whole = value.is_float() && std::abs(value.number()) < 0x1p53 &&
                       value.number() == std::floor(value.number());
    return whole ? Value(value.integer()) : value;
}

Trial recorded_outcome(RecordedTable& table, const std::vector<std::string>& cells) {
    const auto& layout = table.layout.value();
    const std::string& time = cells[layout.time];
    const std::string status = layout.status ? boost::to_lower_copy(cells[*layout.status]) : "";
    Trial trial;
    if (!status.empty()) trial.status = parse_status(status);
    if (trial.status != Status::ok) return trial;
    // Kernel Tuner's words for a failure, such as InvalidConfig, all end so.
    const Value value = means_no_time(time) || time.ends_with("Config")
                            ? Value(0)
                            : recorded_value(time, table.separator);
    if (value.is_string() || value.is_bool() || value.number() < 0) {
        throw InputError(
            fmt::format("the time \"{}\" is no number above 0; write one with no unit and no mark "
                        "between thousands, or nothing if the Config failed",
                        time));
    }
    if (time.find(',') != std::string::npos) table.time_with_comma = time;
    if (time.find('.') != std::string::npos) table.time_with_point = time;
    if (!table.time_with_comma.empty() && !table.time_with_point.empty()) {
        throw InputError(
            fmt::format("the times {} and {} have different marks; use one for decimals, and none "
                        "between thousands",
                        table.time_with_comma, table.time_with_point));
    }
    take_time(trial, value.number(), layout.unit_us);
    return trial;
}

/// A Config that failed before it was built may have no such time.
double recorded_build_s(const std::string& cell, const Trial& trial, char separator) {
    if (means_no_time(cell) && trial.status != Status::ok) return 0;
    constexpr double longest_s = 1e6;
    const Value value = recorded_value(cell, separator);
    if (value.is_string() || value.is_bool() ||
        !(value.number() >= 0 && value.number() <= longest_s)) {
        throw InputError(fmt::format(
            "build_s is \"{}\"; give the seconds that the build took, from 0 to a million", cell));
    }
    return value.number();
}

void add_recorded_row(RecordedTable& table, std::vector<std::string> cells, std::size_t line) {
    if (!table.layout) {
        // Excel's line that names the separator.
        if (cells.front() == "sep=") return;
        const auto& layout = table.layout.emplace(recorded_columns(cells));
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (!layout.params[i].empty()) table.columns.push_back({cells[i], i > layout.time});
        }
        return;
    }
    const auto& layout = *table.layout;
    // Some programs leave out the empty cells that end a row, and some add more.
    while (cells.size() > layout.params.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() > layout.params.size()) {
        throw InputError(
            fmt::format("{} cells stand under {} headings; write decimals with a point",
                        cells.size(), layout.params.size()));
    }
    cells.resize(layout.params.size());
    auto column = table.columns.begin();
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (layout.params[i].empty()) continue;
        // Between commas, a param such as "16,16" is a pair.
        const bool is_text = table.separator == ',' && cells[i].find(',') != std::string::npos;
        (column++)->cells.push_back(is_text ? Value(cells[i])
                                            : recorded_value(cells[i], table.separator));
    }
    const auto& trial = table.trials.emplace_back(recorded_outcome(table, cells));
    table.lines.push_back(line);
    if (layout.build)
        table.builds_s.push_back(recorded_build_s(cells[*layout.build], trial, table.separator));
}

/// Takes out the columns that are no params, and returns their headings.
std::set<std::string> remove_measured_columns(RecordedTable& table) {
    std::vector<double> times_us;
    times_us.reserve(table.trials.size());
    for (const auto& trial : table.trials) times_us.push_back(trial.time_us);
    const auto measured = find_measured_columns(table.columns, times_us);
    std::set<std::string> headings;
    for (std::size_t i = 0; i < measured.size(); ++i) {
        if (measured[i]) headings.insert(table.columns[i].heading);
    }
    std::erase_if(table.columns,
                  [&](const TableColumn& column) { return headings.contains(column.heading); });
    return headings;
}

RecordedSpace read_recorded_csv(const std::string& name) {
    RecordedTable table;
    {
        const auto bytes = read_regular_file(name, most_recorded_bytes);
        table.separator = csv_separator(bytes);
        read_csv(name, bytes, [&](std::vector<std::string> cells, std::size_t line) {
            add_recorded_row(table, std::move(cells), line);
        });
    }
    if (table.trials.empty()) throw InputError(name + " has no rows of Configs");
    RecordedSpace space;
    if (const auto measured = remove_measured_columns(table); !measured.empty()) {
        space.notes.push_back(fmt::format("{}: {} {} left out, as measured and no param.", name,
                                          quoted_names(measured),
                                          measured.size() == 1 ? "is" : "are"));
    }
    if (table.columns.empty()) throw InputError(name + ": no column holds a param");
    space.trials = std::move(table.trials);
    std::map<Config, std::size_t> first_lines;
    for (std::size_t row = 0; row < space.trials.size(); ++row) {
        auto& config = space.trials[row].config;
        const auto line = table.lines[row];
        for (const auto& column : table.columns) {
            if (column.cells[row].is_string() && column.cells[row].text().empty()) {
                throw InputError(
                    fmt::format("{}:{}: \"{}\" has no value", name, line, column.heading));
            }
            config[column.heading] = column.cells[row];
        }
        const auto [first, fresh] = first_lines.emplace(config, line);
        if (!fresh) {
            throw InputError(
                fmt::format("{}:{}: {} is on line {} too; keep one row for each Config", name, line,
                            to_text(config), first->second));
        }
        if (!table.builds_s.empty()) space.builds_s[config] = table.builds_s[row];
    }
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
    auto file = open_result_file(path, path);
    auto sets = reading_at(path, [&] { return collect_results(std::move(file.results)).sets; });
    std::erase_if(sets, [](const ResultSet& set) { return set.trials.empty(); });
    if (sets.empty()) throw InputError(path.string() + " holds no Trials");
    if (sets.size() > 1) {
        throw InputError(
            fmt::format("{} holds {} Spaces; export just one kernel, Problem and device",
                        path.string(), sets.size()));
    }
    return {.trials = std::move(sets.front().trials), .notes = std::move(file.notes)};
}

}  // namespace ktune
