#include "tuner/trial/binary_cache.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <utility>
#include <vector>

#include "tuner/base/error.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune {

namespace fs = std::filesystem;

// A file is a digest and the binary. Drivers trust binaries, and crash on a damaged one.
std::string ProgramCache::load(std::string_view key) const {
    constexpr std::size_t digest_length = 32;
    if (folder.empty()) return {};
    const auto path = folder / (content_hash(key) + ".bin");
    std::ostringstream stream;
    stream << std::ifstream(path, std::ios::binary).rdbuf();
    const auto content = std::move(stream).str();
    auto binary = content.substr(std::min(digest_length, content.size()));
    if (!content.starts_with(content_hash(binary))) return {};
    std::error_code ignored;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return binary;
}

void ProgramCache::store(std::string_view key, std::string_view binary) const {
    if (folder.empty() || binary.empty()) return;
    std::error_code ignored;
    fs::create_directories(folder, ignored);
    try {
        replace_file(folder / (content_hash(key) + ".bin"), {content_hash(binary), binary});
    } catch (const Error&) {
        // A program that could not be kept is built again.
    }
    if (max_bytes > 0) trim_cache(folder, max_bytes);
}

bool trim_cache(const fs::path& folder, std::int64_t max_bytes) {
    struct File {
        std::pair<std::int64_t, std::int64_t> used;
        std::int64_t size_bytes;
        fs::path path;
    };
    std::vector<File> files;
    std::int64_t total_bytes = 0;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
        struct stat status {};
        if (lstat(entry->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
        files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, status.st_size, *entry});
        total_bytes += status.st_size;
    }
    if (total_bytes <= max_bytes) return false;

    std::sort(files.begin(), files.end(), [](auto& a, auto& b) { return a.used < b.used; });
    for (const auto& file : files) {
        if (total_bytes <= max_bytes) break;
        total_bytes -= file.size_bytes;
        // The folders that this empties go too, but a driver needs the top one of its cache.
        auto path = file.path;
        fs::remove(path, error);
        do {
            path = path.parent_path();
        } while (path.lexically_relative(folder).has_parent_path() && fs::remove(path, error));
    }
    return true;
}

}  // namespace ktune
