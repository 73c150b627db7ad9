#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace ktune::layer {

/// What a program was built from.
struct Source {
    /// A hash of the text, the includes and the options, in which no path has a part.
    std::string key;
    /// The files of its folder in `Settings::programs`. None if it came as a binary, whose source
    /// is there already.
    std::map<std::string, std::string> files;
    std::string lack;  ///< Why there is no source, if there is none.
};

using SourcePointer = std::shared_ptr<const Source>;

/// 32 hexadecimal digits.
[[nodiscard]] std::string hash_text(std::string_view bytes);

/// Reads the includes now, since a program may delete them after the build.
[[nodiscard]] SourcePointer gather_source(std::string text, std::string_view options);

[[nodiscard]] SourcePointer no_source(const std::string& lack);

/// The source that a capture saw this binary come from, or null.
[[nodiscard]] SourcePointer source_of_binary(std::string_view binary);

/// Puts the source in `Settings::programs`, unless it is there. Throws if it cannot.
void store_source(const Source& source);

/// Lets `source_of_binary` find the source, if that is stored.
void link_binary(std::string_view binary, const Source& source);

/// Makes a file that only the user may read. Throws std::system_error.
void write_private(const std::filesystem::path& path, std::string_view content);

}  // namespace ktune::layer
