#include "tuner/base/staged_file.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <random>
#include "tuner/base/error.hpp"

namespace ktune {

StagedFile::StagedFile(std::filesystem::path target, Writers writers)
    : target_(std::move(target)), path_(target_) {
    if (writers == Writers::many)
        path_ += fmt::format(".{}-{:x}", getpid(), std::random_device()());
    path_ += ".partial";
    unlink(path_.c_str());
}

StagedFile::~StagedFile() {
    unlink(path_.c_str());
}

void StagedFile::commit_as(const std::filesystem::path& target) const {
    if (std::rename(path_.c_str(), target.c_str()) != 0) fail_write(target);
}

void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                  StagedFile::Writers writers) {
    const StagedFile staged(path, writers);
    std::ofstream file(staged.path(), std::ios::binary);
    for (const auto part : parts) file << part;
    if (file) file.close();
    if (!file) fail_write(path);
    staged.commit();
}

void fail_write(const std::filesystem::path& path) {
    const int cause = errno;
    const auto message = fmt::format("cannot write {}: {}", path.string(), std::strerror(cause));
    if (cause == ENOENT || cause == EISDIR || cause == ENOTDIR) throw InputError(message);
    throw Error(message);
}

}  // namespace ktune
