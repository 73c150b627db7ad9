#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "tuner/trial/checker.hpp"

namespace ktune {

struct SingleRun {
    Verdict verdict;                           ///< Its time is that of the one run.
    std::map<std::string, std::string> files;  ///< The paths that were written, by buffer.
};

/// Runs a Config once, as an application would, and writes each output to `out`/NAME.npy. The `out`
/// buffers start as zeros. Nothing is compared, but a write outside a buffer makes it `wrong`.
[[nodiscard]] SingleRun run_alone(Backend& backend, Subject subject, const Config& config,
                                  const std::optional<std::filesystem::path>& out,
                                  const StageListener& entered);

}  // namespace ktune
