#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>

namespace ktune {

/// Throws InputError, naming the path and the cause, for what is no regular file that can be read.
[[nodiscard]] std::ifstream open_regular_file(const std::filesystem::path& path);

/// The whole of a file. Also throws InputError (`limit`) for one of over `most_bytes`.
[[nodiscard]] std::string read_regular_file(const std::filesystem::path& path,
                                            std::size_t most_bytes);

}  // namespace ktune
