#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace ktune {

/// A `.npy` file: the hash of its content, and where this process finds it.
struct DataFile {
    std::string hash;
    std::filesystem::path path;  ///< Empty in a bundle, since only a Trial reads the content.
};

/// The user's own data, by the name of the buffer that it fills. An output's expected values stand
/// under its name after `expected_prefix`.
using Inputs = std::map<std::string, DataFile>;
constexpr std::string_view expected_prefix = "expect:";

/// The file with its hash and its absolute path. Throws InputError if it cannot be read.
[[nodiscard]] DataFile hash_file(const std::filesystem::path& path);

}  // namespace ktune
