#pragma once

#include <string>
#include <vector>

#include "db/formats/results.hpp"

/// Kernel Tuner's cache files and the T4 results format. Each holds one kernel on one device for
/// one Problem, so a reader gives one kernel and one set, with no race. What the file does not name
/// is left empty.
namespace ktune {

[[nodiscard]] ResultStream read_kernel_tuner(const JsonPart& file);
[[nodiscard]] ResultStream read_t4(const JsonPart& file);

/// `sizes` are the names of the Problem's sizes, in the order that `problem_size` lists them.
[[nodiscard]] std::string kernel_tuner_text(const Results& results, const ResultSet& set,
                                            const std::vector<std::string>& sizes);
[[nodiscard]] std::string t4_text(const ResultSet& set);

}  // namespace ktune
