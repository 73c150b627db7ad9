#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace ktune::cli {

/// What a capture knows of a Spec besides what the Spec says. It is `capture.json`, beside it.
struct CaptureNote {
    std::string spec;  ///< Its name.
    std::string kernel;
    std::string text_hash;  ///< Of the TOML file as it was written.
    nlohmann::json device;
    std::string reason;  ///< Why it has no params, if it has none.
    double time_us = 0;  ///< Of all its launches.
    double covered = 1;  ///< The share of that program's device time that got Specs.

    /// Whether the user has changed the TOML file.
    [[nodiscard]] bool is_edited(const std::filesystem::path& toml) const;
};

/// The note of `FOLDER/FOLDER.toml`. Any other Spec has none.
[[nodiscard]] std::optional<CaptureNote> read_note(const std::filesystem::path& toml);
void write_note(const std::filesystem::path& toml, const CaptureNote& note);

}  // namespace ktune::cli
