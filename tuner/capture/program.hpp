#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ktune::capture {

/// What a captured program was built from.
struct ProgramFiles {
    std::string source;
    std::map<std::string, std::string> includes;  ///< By the names that `#include` lines have.
    std::vector<std::string> options;             ///< `-D` and its definition are one.
};

/// Reads a folder that the layer wrote. Throws InputError.
[[nodiscard]] ProgramFiles read_program_files(const std::filesystem::path& folder);

/// `NAME=VALUE` without quotes, for an option that defines a macro; else empty.
[[nodiscard]] std::string definition_in(const std::string& option);

/// An option as a Spec must spell it, where a `{` opens an expression.
[[nodiscard]] std::string spec_option(const std::string& option);

}  // namespace ktune::capture
