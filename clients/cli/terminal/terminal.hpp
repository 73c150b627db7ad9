#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ktune::cli {

/// Whether the descriptor is a terminal that can move its cursor.
[[nodiscard]] bool is_terminal(int descriptor);

/// Whether standard output is a terminal, and `NO_COLOR` is not set.
[[nodiscard]] bool has_colour();

/// Whether standard output is a terminal. What goes to a pipe or a file is laid out for scripts:
/// whole, and with no line folded.
[[nodiscard]] bool is_on_screen();

/// Whether `KTUNE_WIDE` is set, as `--wide` does: nothing is then left out to save room.
[[nodiscard]] bool is_wide();

/// The width of the terminal, or 100 for a pipe or a file.
[[nodiscard]] std::size_t terminal_columns(int descriptor);

/// Styles for standard output. Without colour they change nothing.
[[nodiscard]] std::string bold(std::string_view text);
[[nodiscard]] std::string dim(std::string_view text);

/// Text from a file or a driver, with `?` for each control character but newline and tab.
[[nodiscard]] std::string printable(std::string_view text);

/// One paragraph, broken to end by column 80, or that of a narrower terminal, when each line starts
/// at `indent`. The caller indents the first line.
[[nodiscard]] std::string wrapped(std::string_view text, std::size_t indent = 0);

/// Writes lines to standard output, and ends the last. A terminal gets them folded between words,
/// and each goes on `hang` columns to the right of its own start.
void say(std::string_view lines, std::size_t hang = 0);

/// The same, to standard error.
void tell(std::string_view lines);

}  // namespace ktune::cli
