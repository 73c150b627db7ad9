#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "tuner/capture/macros.hpp"
#include "tuner/spec/spec.hpp"

/// Asks a device's own compiler for its macros, through a kernel that spells them out.
namespace ktune::capture {

/// The options that may change what the compiler itself defines.
[[nodiscard]] std::vector<std::string> compiler_options(const std::vector<std::string>& options);

/// The Spec of that kernel, which has one output.
[[nodiscard]] SpecFiles probe_spec(const std::set<std::string>& names,
                                   const std::vector<std::string>& options);

/// Adds each of `names` to `macros`, from the `.npy` file of that output. Throws Error.
void read_probe(const std::filesystem::path& output, const std::set<std::string>& names,
                DeviceMacros& macros);

}  // namespace ktune::capture
