#include "clients/cli/terminal/table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/width.hpp"

namespace ktune::cli {
namespace {

using TableRow = std::vector<std::string>;

constexpr std::size_t column_gap = 2;
constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

/// Text reads well when it is folded to the first width, and can still be read at the second.
constexpr std::size_t easy_fold = 20;
constexpr std::size_t tight_fold = 14;

/// One longer word must not make its column too wide for all the other rows.
constexpr std::size_t longest_usual_word = 32;

struct TableColumn {
    bool right = false;
    bool in_line = false;               ///< Else it is empty, or its cells stand apart.
    std::size_t word_limit = no_limit;  ///< A cell with a longer word stands apart.
    std::size_t whole = 0;              ///< The widest cell that is in line.
    std::size_t word = 0;               ///< The widest part of one that cannot be folded.
    std::size_t width = 0;

    [[nodiscard]] bool holds(const std::string& cell) const {
        return in_line && (word_limit == no_limit || widest_word(cell) <= word_limit);
    }
    [[nodiscard]] bool is_long() const { return in_line && whole > std::max(word, easy_fold); }
    [[nodiscard]] std::size_t folded_to(std::size_t fold) const {
        return std::min(whole, std::max(word, fold));
    }
};

/// Where each cell of a table goes.
class TableLayout {
public:
    /// `rows` has the headings first, and must outlive this.
    TableLayout(const std::vector<TableRow>& rows, const std::vector<bool>& right, std::size_t room)
        : rows_(rows), room_(room) {
        for (std::size_t at = 0; at < right.size(); ++at) {
            const auto has_text = [&](const TableRow& row) { return !row[at].empty(); };
            columns_.push_back({.right = right[at],
                                .in_line = std::any_of(rows.begin() + 1, rows.end(), has_text)});
            measure(at);
        }
        set_long_words_apart();
        set_columns_apart();
        share_room();
    }

    [[nodiscard]] std::vector<std::string> lines(const TableRow& row) const {
        std::vector<std::string> above;
        std::vector<std::string> below;
        std::vector<std::vector<std::string>> cells(row.size());
        for (std::size_t at = 0; at < row.size(); ++at) {
            if (row[at].empty()) continue;
            if (columns_[at].holds(row[at])) {
                cells[at] = fitted(row[at], columns_[at].width);
            } else if (&row != rows_.data() && at == 0) {
                above = fitted(row[at], room_);
            } else if (&row != rows_.data()) {
                add_apart(below, rows_[0][at], row[at]);
            }
        }
        add_side_by_side(above, cells);
        above.insert(above.end(), below.begin(), below.end());
        return above;
    }

private:
    static std::vector<std::string> fitted(const std::string& cell, std::size_t width) {
        if (text_width(cell) <= width) return {cell};
        auto lines = folded(cell, width, width);
        if (!is_wide()) {
            for (auto& line : lines) line = elided(line, width);
        }
        return lines;
    }

    void measure(std::size_t at) {
        auto& column = columns_[at];
        column.whole = column.word = text_width(rows_[0][at]);
        for (const auto& row : rows_) {
            if (!column.holds(row[at])) continue;
            column.whole = std::max(column.whole, text_width(row[at]));
            column.word = column.right ? column.whole : std::max(column.word, widest_word(row[at]));
        }
    }

    /// The width of a line, if text is folded to `fold`.
    [[nodiscard]] std::size_t needed(std::size_t fold) const {
        std::size_t width = 0;
        for (const auto& column : columns_) {
            if (column.in_line) width += (width == 0 ? 0 : column_gap) + column.folded_to(fold);
        }
        return width;
    }

    void set_long_words_apart() {
        while (needed(easy_fold) > room_) {
            const auto widest = std::ranges::max_element(columns_, {}, [](const auto& column) {
                return column.in_line && column.word_limit == no_limit ? column.word : 0;
            });
            if (widest->word <= longest_usual_word || widest->word_limit != no_limit) return;
            widest->word_limit = longest_usual_word;
            measure(static_cast<std::size_t>(widest - columns_.begin()));
        }
    }

    /// Long texts go first, and the last of them first. The first column stays.
    void set_columns_apart() {
        const auto first = columns_.rend() - 1;
        while (true) {
            const bool may_be_tight = std::ranges::count_if(columns_, &TableColumn::is_long) < 2;
            if (needed(may_be_tight ? tight_fold : easy_fold) <= room_) return;
            auto last = std::ranges::find_if(columns_.rbegin(), first, &TableColumn::is_long);
            if (last == first)
                last = std::ranges::find_if(columns_.rbegin(), first, &TableColumn::in_line);
            if (last == first) return;
            last->in_line = false;
        }
    }

    /// Folds all text to the largest width that fits.
    void share_room() {
        auto fold = needed(no_limit) <= room_ ? no_limit : room_;
        while (fold > 1 && needed(fold) > room_) --fold;
        for (auto& column : columns_) column.width = std::min(column.folded_to(fold), room_);
    }

    void add_side_by_side(std::vector<std::string>& lines,
                          const std::vector<std::vector<std::string>>& cells) const {
        std::size_t height = 0;
        for (const auto& cell : cells) height = std::max(height, cell.size());
        for (std::size_t level = 0; level < height; ++level) {
            std::string line;
            for (std::size_t at = 0; at < cells.size(); ++at) {
                const auto& column = columns_[at];
                if (!column.in_line) continue;
                const auto text = level < cells[at].size() ? cells[at][level] : "";
                const auto gap = padding(text, column.width);
                line += column.right ? gap + text : text + gap;
                line.append(column_gap, ' ');
            }
            line.erase(line.find_last_not_of(' ') + 1);
            lines.push_back(std::move(line));
        }
    }

    void add_apart(std::vector<std::string>& lines, const std::string& heading,
                   const std::string& cell) const {
        const std::string indent(2 * column_gap, ' ');
        const auto text = heading.empty() ? cell : dim(heading + ':') + ' ' + cell;
        for (const auto& line : fitted(text, room_ - indent.size())) lines.push_back(indent + line);
    }

    const std::vector<TableRow>& rows_;
    std::size_t room_;
    std::vector<TableColumn> columns_;
};

}  // namespace

Table::Table(std::vector<std::string> headings) {
    for (auto& heading : headings) {
        right_.push_back(heading.starts_with('>'));
        if (right_.back()) heading.erase(0, 1);
    }
    rows_.push_back(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
    cells.resize(right_.size());
    for (auto& cell : cells) {
        cell = printable(cell);
        std::ranges::replace_if(
            cell, [](char c) { return c == '\n' || c == '\t'; }, ' ');
    }
    rows_.push_back(std::move(cells));
}

void Table::print(std::string_view indent) const {
    const auto room = is_on_screen() ? terminal_columns(STDOUT_FILENO) - indent.size() : no_limit;
    const TableLayout layout(rows_, right_, room);
    for (const auto& row : rows_) {
        for (const auto& line : layout.lines(row)) {
            fmt::print("{}{}\n", indent, &row == rows_.data() ? dim(line) : line);
        }
    }
}

void Table::print_grouped(const std::string& heading) const {
    if (!is_on_screen()) return print();
    const auto at =
        static_cast<std::size_t>(std::ranges::find(rows_[0], heading) - rows_[0].begin());
    Table blank = *this;
    blank.rows_.resize(1);
    std::map<std::string, Table> groups;
    for (auto row = rows_.begin() + 1; row != rows_.end(); ++row) {
        auto& group = groups.try_emplace(row->at(at), blank).first->second;
        group.rows_.emplace_back(*row)[at].clear();
    }
    const char* gap = "";
    for (const auto& [title, group] : groups) {
        fmt::print("{}", std::exchange(gap, "\n"));
        if (!title.empty()) say(bold(title));
        group.print("  ");
    }
}

}  // namespace ktune::cli
