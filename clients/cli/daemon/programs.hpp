#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ktune::cli {

/// The path of one of ktune's programs, which are installed in one folder. Throws Error if it is
/// missing.
[[nodiscard]] std::filesystem::path program_beside(const std::string& name);

struct ProgramOutput {
    int status = 0;    ///< The exit status, or 128 and the signal.
    std::string text;  ///< Standard output and standard error, less the last newline.
};

/// Runs a program to its end, with no input and no shell. A bare name is looked for in `PATH`.
/// Throws Error if it cannot be started. `environment` holds changes to ours, as ChildOptions does.
ProgramOutput run_to_end(const std::vector<std::string>& words,
                         const std::map<std::string, std::optional<std::string>>& environment = {});

}  // namespace ktune::cli
