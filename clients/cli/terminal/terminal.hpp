#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ktune::cli {

/// Whether the descriptor is a terminal that can move its cursor.
[[nodiscard]] bool is_terminal(int descriptor);

/// Whether standard output is a terminal, and `NO_COLOR` is not set.
[[nodiscard]] bool has_colour();

/// The width of the terminal, or 100 for a pipe or a file.
[[nodiscard]] std::size_t terminal_columns(int descriptor);

/// Styles for standard output. Without colour they change nothing.
[[nodiscard]] std::string bold(std::string_view text);
[[nodiscard]] std::string dim(std::string_view text);

/// Text from a file or a driver, with `?` for each control character but newline and tab.
[[nodiscard]] std::string printable(std::string_view text);

/// The number of characters in UTF-8 text.
[[nodiscard]] std::size_t text_width(std::string_view text);

/// At most `width` characters, the last of which is `…` if some were cut.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

/// One paragraph, broken to end by column 80 when each line starts at `indent`. The caller indents
/// the first line.
[[nodiscard]] std::string wrapped(std::string_view text, std::size_t indent = 0);

/// Writes a line to standard error.
void tell(std::string_view line);

/// Columns of plain text.
class Table {
public:
    /// A heading that starts with `>` aligns its column to the right. If all are empty, or `>`
    /// alone, there is no line of headings.
    explicit Table(std::vector<std::string> headings);

    void add(std::vector<std::string> cells);

    /// Columns with no text under their heading are left out.
    void print(std::string_view indent = "") const;

private:
    std::vector<bool> right_;
    std::vector<std::vector<std::string>> rows_;  ///< The headings first.
};

}  // namespace ktune::cli
