#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ktune::cli {

/// Submits a script with `sbatch`, and follows it on standard error, as `title`, until Slurm has
/// none of its tasks left. Ctrl-C cancels them, and false is then returned. Throws Error if Slurm
/// refuses it.
bool run_on_slurm(const std::filesystem::path& script, const std::vector<std::string>& options,
                  const std::string& title);

}  // namespace ktune::cli
