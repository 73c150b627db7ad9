#pragma once

#include <filesystem>

namespace ktune {

/// A new folder that only its owner may enter. It is removed with all that it holds.
class PrivateFolder {
public:
    /// Its name is `stem` and six random letters. Throws as `fail_write` does.
    explicit PrivateFolder(const std::filesystem::path& stem);
    PrivateFolder(const PrivateFolder&) = delete;
    PrivateFolder& operator=(const PrivateFolder&) = delete;
    ~PrivateFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace ktune
