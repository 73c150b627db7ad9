#pragma once

#include <map>
#include <string>

namespace ktune::cli {

/// `-D name=value` for each macro, and then `options`, as one line that a shell and an OpenCL
/// compiler split into the same words.
[[nodiscard]] std::string build_line(const std::map<std::string, std::string>& defines,
                                     const std::string& options);

}  // namespace ktune::cli
