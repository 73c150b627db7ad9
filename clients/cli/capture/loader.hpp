#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace ktune::cli {

using Variables = std::map<std::string, std::optional<std::string>>;

/// The OpenCL loader that a program will get.
struct LoaderChoice {
    Variables variables;  ///< Changes to its environment, if its own loader has no layers.
    /// The path of such a loader, if no other was found to put in front of it.
    std::string without_layers;
};

/// `program` is a path, or a name in `PATH`. `scratch` must last as long as the program runs. With
/// `always`, the system's loader goes in front whatever the program seems to use.
[[nodiscard]] LoaderChoice choose_loader(const std::string& program,
                                         const std::filesystem::path& scratch, bool always);

/// `first`, and then what the variable of this name lists already.
[[nodiscard]] std::string listed_first(const std::string& first, const char* name);

}  // namespace ktune::cli
