#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tuner/plan/trial.hpp"

namespace ktune {

struct RecordedSpace {
    std::vector<Trial> trials;
    std::map<Config, double> builds_s;  ///< Empty unless the file has a `build_s` column.
    std::vector<std::string> notes;     ///< Sentences on what the user might not expect.
};

/// One Space, from a result file or from CSV with a row for each Config: a column for each param,
/// one of `time_s`, `time_ms`, `time_us` and `time_ns`, which is empty where the Config failed, and
/// perhaps `build_s`. Measured columns are left out. Throws InputError, naming the place.
[[nodiscard]] RecordedSpace read_recorded_space(const std::filesystem::path& path);

}  // namespace ktune
