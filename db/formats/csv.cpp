#include "db/formats/csv.hpp"

#include <csv.h>
#include <fmt/core.h>
#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <memory>
#include "tuner/base/error.hpp"
#include "tuner/base/text.hpp"

namespace ktune {
namespace {

/// What the library's callbacks have gathered.
struct CsvRow {
    std::vector<std::string> cells;
    bool ended = false;

    static void add(void* cell, std::size_t size, void* row) {
        static_cast<CsvRow*>(row)->cells.push_back(
            boost::trim_copy(std::string(static_cast<char*>(cell), size)));
    }
    static void end(int /*line_end*/, void* row) { static_cast<CsvRow*>(row)->ended = true; }
};

std::string csv_cell(const Value& value) {
    auto text = value.text();
    if (!value.is_string()) return text;
    if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
    if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
    std::string quoted(2 * text.size() + 2, '\0');
    quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
    return quoted;
}

}  // namespace

char csv_separator(std::string_view text) {
    bool quoted = false;
    for (const char c : text) {
        quoted ^= c == '"';
        if (!quoted && (c == ',' || c == ';' || c == '\t')) return c;
    }
    return ',';
}

void read_csv(const std::string& name, std::string_view bytes,
              const std::function<void(std::vector<std::string> cells, std::size_t line)>& each) {
    const auto text = plain_text(bytes) + '\n';
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT | CSV_REPALL_NL);
    const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
    csv_set_delim(&parser, csv_separator(text));
    csv_set_blk_size(&parser, 1 << 20);
    CsvRow row;
    std::size_t first_line = 1;
    try {
        // The library counts no lines, so it is given one at a time.
        for (std::size_t at = 0, line = 1; at < text.size(); ++line) {
            const auto size = text.find('\n', at) + 1 - at;
            if (csv_parse(&parser, &text[at], size, CsvRow::add, CsvRow::end, &row) != size) {
                throw InputError(
                    "a cell has a stray quote; put the cell in quotes, and double those in it");
            }
            at += size;
            if (!row.ended && at == text.size()) throw InputError("a quote is never closed");
            if (!row.ended) continue;
            if (!std::ranges::all_of(row.cells, &std::string::empty))
                each(std::move(row.cells), first_line);
            row = {};
            first_line = line + 1;
        }
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}:{}: {}", name, first_line, error.what()));
    }
}

std::string csv_row(const std::vector<Value>& values) {
    std::string row;
    for (const auto& value : values) row += (&value == values.data() ? "" : ",") + csv_cell(value);
    return row + '\n';
}

}  // namespace ktune
