#include "db/formats/measured_columns.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "db/formats/fields.hpp"

namespace ktune {
namespace {

/// With fewer values, a param may well be in step with the time or the rows by chance.
constexpr std::size_t least_telling_values = 8;

/// No param lists more fractions than this.
constexpr std::size_t most_param_fractions = 64;

bool is_numeric_cell(const Value& cell) {
    return cell.is_integer() || cell.is_float();
}

/// A rate or a share, or one of the fields that Kernel Tuner adds to each result.
bool has_measured_heading(const TableColumn& column) {
    static const std::set<std::string> bookkeeping{
        "time",          "times",          "timestamp",         "compile_time", "benchmark_time",
        "strategy_time", "framework_time", "verification_time", "__error__"};
    const auto word = boost::to_lower_copy(column.heading);
    const bool is_rate =
        word.find_first_of("/%") != std::string::npos || word.find("flop") != std::string::npos;
    return bookkeeping.contains(word) ||
           (is_rate && std::ranges::any_of(column.cells, is_numeric_cell));
}

/// Whether the numbers only rise, or only fall, as the times do.
bool follows_the_times(const TableColumn& column, const std::vector<double>& times_us) {
    std::map<double, double> by_time;
    for (std::size_t row = 0; row < times_us.size(); ++row) {
        if (times_us[row] > 0 && is_numeric_cell(column.cells[row]))
            by_time.emplace(times_us[row], column.cells[row].number());
    }
    const auto number = &std::pair<const double, double>::second;
    return by_time.size() >= least_telling_values &&
           (std::ranges::is_sorted(by_time, std::less(), number) ||
            std::ranges::is_sorted(by_time, std::greater(), number));
}

bool counts_the_rows(const TableColumn& column) {
    for (std::size_t row = 0; row < column.cells.size(); ++row) {
        const auto& cell = column.cells[row];
        if (!cell.is_integer() ||
            cell.number() - column.cells[0].number() != static_cast<double>(row))
            return false;
    }
    return true;
}

bool looks_measured(const TableColumn& column, const std::vector<double>& times_us) {
    std::set<Value> values;
    std::size_t passed = 0;
    bool lacks_where_failed = false;
    for (std::size_t row = 0; row < times_us.size(); ++row) {
        const auto& cell = column.cells[row];
        if (times_us[row] > 0) values.insert(cell);
        passed += times_us[row] > 0;
        lacks_where_failed |= times_us[row] == 0 && cell.is_string() && means_no_time(cell.text());
    }
    const bool numeric = std::ranges::all_of(values, is_numeric_cell);
    if (numeric && lacks_where_failed && !values.empty()) return true;
    if (std::ranges::any_of(values, &Value::is_float))
        return values.size() > std::min(std::max<std::size_t>(passed / 2, 2), most_param_fractions);
    if (values.size() < least_telling_values) return false;
    if (!numeric) return values.size() * 10 >= passed * 9;
    return counts_the_rows(column) || follows_the_times(column, times_us);
}

/// How many rows differ in the columns that are not left out.
std::size_t distinct_rows(const std::vector<TableColumn>& columns,
                          const std::vector<bool>& left_out) {
    std::vector<std::size_t> groups(columns.front().cells.size());
    std::size_t count = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (left_out[i]) continue;
        std::map<std::pair<std::size_t, Value>, std::size_t> finer;
        for (std::size_t row = 0; row < groups.size(); ++row) {
            groups[row] = finer.emplace(std::pair(groups[row], columns[i].cells[row]), finer.size())
                              .first->second;
        }
        count = finer.size();
    }
    return count;
}

}  // namespace

std::vector<bool> find_measured_columns(const std::vector<TableColumn>& columns,
                                        const std::vector<double>& times_us) {
    std::vector<bool> measured(columns.size());
    // A column of whole numbers, such as `rows/thread`, may be a param whatever its heading.
    for (std::size_t i = 0; i < columns.size(); ++i) {
        measured[i] = has_measured_heading(columns[i]) &&
                      !std::ranges::all_of(columns[i].cells, &Value::is_integer);
    }
    const auto leave_out_if_needless = [&](const std::vector<bool>& more) {
        if (more != measured && distinct_rows(columns, more) == distinct_rows(columns, measured))
            measured = more;
    };
    // Tables put their params first, so the columns are doubted from the right.
    for (auto i = columns.size(); i-- > 0;) {
        auto more = measured;
        more[i] = has_measured_heading(columns[i]) || looks_measured(columns[i], times_us);
        leave_out_if_needless(more);
    }
    auto more = measured;
    for (std::size_t i = 0; i < columns.size(); ++i)
        more[i] = measured[i] || columns[i].follows_time;
    leave_out_if_needless(more);
    return measured;
}

}  // namespace ktune
