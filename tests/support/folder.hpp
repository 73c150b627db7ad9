#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ktune {

[[nodiscard]] std::filesystem::path source_folder();
[[nodiscard]] std::filesystem::path build_folder();

/// The whole of a file, or nothing if there is none.
[[nodiscard]] std::string file_content(const std::filesystem::path& path);

/// A fresh folder, removed with all that it holds.
class TestFolder {
public:
    TestFolder();
    TestFolder(const TestFolder&) = delete;
    TestFolder& operator=(const TestFolder&) = delete;
    ~TestFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Writes a file below the folder, and returns its path.
    std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

private:
    std::filesystem::path path_;
};

}  // namespace ktune
