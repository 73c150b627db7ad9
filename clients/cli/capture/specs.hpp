#pragma once

#include <filesystem>
#include <string>

#include "clients/cli/capture/layered_run.hpp"

namespace ktune::cli {

/// Turns what the layer recorded into Specs under `folder`, and returns the `kernels` of
/// `capture --json`, the largest share first.
[[nodiscard]] Json write_captured_specs(const LayeredRun& run, const capture::Settings& settings,
                                        const std::string& program,
                                        const std::filesystem::path& folder);

}  // namespace ktune::cli
