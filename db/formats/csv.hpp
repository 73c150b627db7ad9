#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>
#include "tuner/plan/value.hpp"

namespace ktune {

/// Calls `each` with the cells of every row that is not blank, and the line that it starts on. The
/// separator is the first comma, semicolon or tab outside quotes. Cells are trimmed. An InputError,
/// also one from `each`, gets `name` and the line before its message.
void read_csv(const std::string& name, std::string_view bytes,
              const std::function<void(std::vector<std::string> cells, std::size_t line)>& each);

/// The separator that `read_csv` finds.
[[nodiscard]] char csv_separator(std::string_view text);

/// A row with its newline. A string that a spreadsheet would run as a formula gets a `'` first.
[[nodiscard]] std::string csv_row(const std::vector<Value>& values);

}  // namespace ktune
