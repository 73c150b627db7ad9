#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace ktune::cli {

/// The path of one of ktune's programs, which are installed in one folder. Throws Error if it is
/// missing.
[[nodiscard]] std::filesystem::path program_beside(const std::string& name);

/// The descriptors of a child's standard streams.
struct Streams {
    int input = -1;  ///< None: /dev/null.
    int output = -1;
    int errors = -1;
};

/// Starts a program with no shell, and with no other descriptors. Throws Error if it cannot.
[[nodiscard]] pid_t spawn_program(const std::vector<std::string>& words, const Streams& given);

struct ProgramOutput {
    int status = 0;    ///< The exit status, or 128 and the signal.
    std::string text;  ///< Standard output and standard error, less the last newline.
};

/// Runs a program to its end, with no input and no shell. A bare name is looked for in `PATH`.
/// Throws Error if it cannot be started.
ProgramOutput run_to_end(const std::vector<std::string>& words);

}  // namespace ktune::cli
