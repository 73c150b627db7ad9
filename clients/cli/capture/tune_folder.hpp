#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "clients/cli/parsing/command.hpp"

namespace ktune::cli {

/// Whether a KERNEL word means a folder of Specs. A kernel's name goes before a folder of that
/// name, unless the word has a slash.
[[nodiscard]] bool is_spec_folder(const std::string& kernel);

/// `ktune tune DIR`
[[nodiscard]] Json tune_folder(const Arguments& arguments);

/// Tunes these Specs in the order of their share of device time, under the one `--budget`. The
/// result has `jobs`, each with its `spec` and `share`, and `gain`, that of the whole.
[[nodiscard]] Json tune_specs(const std::vector<std::filesystem::path>& paths,
                              const Arguments& arguments);

void print_tuned_specs(const Json& result);

}  // namespace ktune::cli
