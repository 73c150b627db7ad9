#include "clients/cli/terminal/heat_map.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/width.hpp"

namespace ktune::cli {
namespace {

/// The Trial that each cell shows, by its row's and its column's value.
using Cells = std::map<std::pair<Value, Value>, const Trial*>;

Value value_in(const Config& config, const Param& param) {
    const auto found = config.find(param.name);
    return found == config.end() ? Value("") : found->second;
}

Cells fill_cells(const std::vector<Trial>& trials, const Param& rows, const Param& columns) {
    Cells cells;
    for (const auto& trial : trials) {
        auto& shown = cells[{value_in(trial.config, rows), value_in(trial.config, columns)}];
        if (shown == nullptr || (trial.status == Status::ok &&
                                 (shown->status != Status::ok || trial.time_us < shown->time_us))) {
            shown = &trial;
        }
    }
    return cells;
}

/// All of a short axis, and of a long one the values that were tried.
std::vector<Value> axis_values(const std::vector<Trial>& trials, const Param& param) {
    constexpr std::size_t long_axis = 24;
    if (param.name.empty()) return {""};
    std::set<Value> tried;
    for (const auto& trial : trials) tried.insert(value_in(trial.config, param));
    auto values = param.values;
    if (values.size() > long_axis) {
        std::erase_if(values, [&](const Value& value) { return !tried.contains(value); });
    }
    if (std::ranges::none_of(values, &Value::is_string)) std::sort(values.begin(), values.end());
    return values;
}

char failure_letter(Status status) {
    return static_cast<char>(std::toupper(to_text(status).front()));
}

/// From bright yellow at the least time to dark blue at eight times that.
std::string heated(const std::string& text, double ratio) {
    constexpr std::array backgrounds{226, 190, 149, 113, 72, 37, 31, 25, 18, 17};
    constexpr std::size_t first_dark = 6;
    const double place = std::sqrt(std::min(std::log2(ratio) / 3, 1.0));
    const auto shade = static_cast<std::size_t>(std::lround(place * (backgrounds.size() - 1)));
    return fmt::format("\x1b[48;5;{};38;5;{}m{}\x1b[0m", backgrounds.at(shade),
                       shade < first_dark ? 16 : 252, text);
}

std::string set_right(const std::string& text, std::size_t width) {
    return padding(text, width) + text;
}

/// A `mark` stands in place of the figure.
std::string cell_text(const Trial* trial, const std::string& mark, double least_us,
                      std::size_t width) {
    const bool timed = trial != nullptr && trial->status == Status::ok;
    if (!timed && !mark.empty()) return set_right(mark, width);
    if (trial == nullptr) return dim(set_right("·", width));
    if (!timed) return set_right({failure_letter(trial->status)}, width);
    const double ratio = trial->time_us > least_us ? trial->time_us / least_us : 1;
    const int decimals = ratio < 9.995 ? 2 : ratio < 99.95 ? 1 : 0;
    const auto text = set_right(
        mark.empty() ? fmt::format("{:.{}f}", std::min(ratio, 9999.0), decimals) : mark, width);
    return has_colour() ? heated(text, ratio) : text;
}

std::string label_text(const Value& value) {
    const auto text = printable(value.text());
    return is_wide() ? text : elided(text, 16);
}

/// A param's name, which may take half of a terminal's line.
std::string axis_name(const Param& param) {
    const auto name = printable(param.name);
    return is_wide() ? name : elided(name, terminal_columns(STDOUT_FILENO) / 2 - 4);
}

std::size_t label_width(const std::vector<Value>& values, std::size_t least) {
    for (const auto& value : values) least = std::max(least, text_width(label_text(value)));
    return least;
}

void print_legend(const Cells& cells, const std::string& mark) {
    std::set<Status> failures;
    for (const auto& [place, trial] : cells) failures.insert(trial->status);
    failures.erase(Status::ok);
    std::string keys = mark.empty() ? "" : mark + " marks the Config that is served  ";
    keys += "· no Trial";
    for (const auto status : failures)
        keys += fmt::format("  {} {}", failure_letter(status), to_text(status));
    say("  " + dim("Each cell's fastest Trial, as a multiple of the fastest of all."));
    say("  " + dim(keys));
}

}  // namespace

void print_heat_map(const std::vector<Trial>& trials, const Param& rows, const Param& columns,
                    const MarkedConfig& served) {
    const auto cells = fill_cells(trials, rows, columns);
    const double least_us = fastest(trials).value_or(Trial()).time_us;
    const std::pair marked(value_in(served.config, rows), value_in(served.config, columns));
    const auto down = axis_values(trials, rows);
    const auto across = axis_values(trials, columns);
    const auto margin = 2 + label_width(down, text_width(axis_name(rows)));
    const auto width = 1 + label_width(across, 4);
    const auto room = std::max(terminal_columns(STDOUT_FILENO), margin + 1 + width) - margin - 1;
    // A map that is wider than the terminal goes on below.
    for (std::size_t first = 0; first < across.size(); first += room / width) {
        const auto part =
            std::span(across).subspan(first, std::min(room / width, across.size() - first));
        if (!columns.name.empty())
            fmt::print("{:{}}{}\n", "", margin + 2, bold(axis_name(columns)));
        fmt::print("{} ", bold(set_right(axis_name(rows), margin)));
        for (const auto& column : part) fmt::print("{}", set_right(label_text(column), width));
        for (const auto& row : down) {
            fmt::print("\n{} ", set_right(label_text(row), margin));
            for (const auto& column : part) {
                const std::pair place(row, column);
                const auto cell = cells.find(place);
                fmt::print("{}", cell_text(cell == cells.end() ? nullptr : cell->second,
                                           place == marked ? served.word : "", least_us, width));
            }
        }
        fmt::print("\n\n");
    }
    print_legend(cells, served.word);
}

}  // namespace ktune::cli
