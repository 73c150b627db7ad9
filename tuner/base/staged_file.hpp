#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace ktune {

/// A name beside `target` under which a file is written, so that readers of `target` see all of it
/// or none. The file is removed unless it is committed.
class StagedFile {
public:
    /// Many writers each get a name of their own. A sole writer always gets the same one, so what
    /// a crash leaves behind does not pile up.
    enum class Writers { many, one };

    explicit StagedFile(std::filesystem::path target, Writers writers = Writers::many);
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    ~StagedFile();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    void commit() const { commit_as(target_); }
    void commit_as(const std::filesystem::path& target) const;

private:
    std::filesystem::path target_;
    std::filesystem::path path_;
};

/// Makes `parts` the content of a file, whole or not at all.
void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                  StagedFile::Writers writers = StagedFile::Writers::many);

/// Throws with the cause in `errno`: InputError if the path is at fault, and otherwise Error.
[[noreturn]] void fail_write(const std::filesystem::path& path);

}  // namespace ktune
