#pragma once

#include <string>

#include "db/formats/results.hpp"

namespace ktune {

/// One row for each Trial, with a column for each param of any kernel. Text that a spreadsheet
/// would take for a formula gets an apostrophe before it.
[[nodiscard]] std::string trials_csv_text(const Results& results);

}  // namespace ktune
