#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// Hands a Spec's reader the files that it asks for, and remembers which those were.
class FileSet {
public:
    /// The files around a TOML file on disk.
    explicit FileSet(const std::filesystem::path& toml);

    /// The files around a TOML file that is yet to be written in `folder`.
    [[nodiscard]] static FileSet in_folder(const std::filesystem::path& folder);

    /// As parse_spec takes them. Both must outlive the FileSet.
    FileSet(const SpecFiles& given, const std::set<std::string>* absent);

    /// UTF-8 with plain line ends and no byte order mark. Null if there is no such file.
    [[nodiscard]] const std::string* text(const std::string& key);

    /// These two throw InputError if there is no such file.
    [[nodiscard]] const std::string& required_text(const std::string& key);
    [[nodiscard]] DataFile data(const std::string& key);

    [[nodiscard]] const SpecFiles& read() const { return read_; }

private:
    FileSet() = default;

    [[nodiscard]] std::optional<std::string> raw_text(const std::string& key) const;
    void ask_for(const std::string& key, bool is_data) const;

    std::filesystem::path folder_;
    const SpecFiles* given_ = nullptr;
    const std::set<std::string>* absent_ = nullptr;
    SpecFiles read_;
    std::size_t text_bytes_ = 0;
};

/// The key of `path` as seen from `folder`, which is itself a key.
[[nodiscard]] std::string file_key(const std::filesystem::path& folder, std::string path);

}  // namespace ktune
