#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace ktune {

/// Built programs on disk, one file each. A key is a text of all that the build depends on. Any
/// number of processes may share it. A cache that is damaged or cannot be written only costs time.
struct ProgramCache {
    std::filesystem::path folder;  ///< Empty: nothing is kept.
    std::int64_t max_bytes = 0;  ///< Trimmed to this after each addition; 0 leaves that to others.

    /// Empty if there is none.
    [[nodiscard]] std::string load(std::string_view key) const;
    void store(std::string_view key, std::string_view binary) const;
};

/// The one in a home's cache folder as an application uses it, with no daemon to trim it.
[[nodiscard]] inline ProgramCache application_cache(const std::filesystem::path& folder) {
    return {folder / "programs", std::int64_t{1} << 30};
}

/// Removes the least recently used files below `folder` until the rest fit. Returns whether it
/// removed any.
bool trim_cache(const std::filesystem::path& folder, std::int64_t max_bytes);

}  // namespace ktune
