#pragma once

#include <filesystem>
#include <string>

#include "tuner/plan/json.hpp"

namespace ktune {

/// The document in a plain or gzipped file. Python's `NaN` and `Infinity` become null. A Kernel
/// Tuner cache that ends too early is closed after its last whole entry, and `cut_off` is set.
/// Throws InputError with the line and the column.
[[nodiscard]] Json read_json_file(const std::filesystem::path& path, bool& cut_off);

}  // namespace ktune
