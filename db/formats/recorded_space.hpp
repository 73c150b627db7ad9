#pragma once

#include <filesystem>
#include <vector>

#include "tuner/plan/trial.hpp"

namespace ktune {

/// The Trials of one Space, from a result file or from CSV with a row for each Config: a column for
/// each param, and one of `time_s`, `time_ms`, `time_us` and `time_ns`, which is empty where the
/// Config failed. Throws InputError, naming the place.
[[nodiscard]] std::vector<Trial> read_recorded_space(const std::filesystem::path& path);

}  // namespace ktune
