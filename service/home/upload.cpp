#include "service/home/upload.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>
#include "tuner/base/text.hpp"

namespace ktune::service {
namespace {

[[noreturn]] void fail_upload(const std::string& path) {
    throw Error(fmt::format("cannot write {}: {}", path, std::generic_category().message(errno)),
                "storage");
}

}  // namespace

Upload::Upload(const std::filesystem::path& folder) : staged_(folder / "upload") {
    create_directories(folder);
    file_ = Descriptor(open(path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file_) fail_upload(path());
}

void Upload::add_base64(std::string_view chunk, std::int64_t most_bytes) {
    const auto decoded = from_base64(chunk);
    if (!decoded) throw InputError("\"data\" must be base64, on one line");
    const std::string& bytes = *decoded;
    size_bytes_ += std::ssize(bytes);
    if (size_bytes_ > most_bytes) {
        throw InputError(
            fmt::format(
                "a file may have {} bytes at most; max_upload_mb in the settings raises that",
                most_bytes),
            "limit");
    }
    hash_.add(bytes);
    for (std::string_view left = bytes; !left.empty();) {
        const auto count = write(file_.get(), left.data(), left.size());
        if (count < 0) fail_upload(path());
        left.remove_prefix(count);
    }
}

std::string Upload::finish() {
    if (fsync(file_.get()) != 0) fail_upload(path());
    auto hash = hash_.text();
    staged_.commit_as(path().replace_filename(hash));
    return hash;
}

DataFile uploaded_file(const std::filesystem::path& folder, const std::string& hash) {
    const bool is_hash = hash.size() == content_hash("").size() &&
                         hash.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (!is_hash || !exists(folder / hash)) {
        throw InputError(
            fmt::format("the daemon has no data with the hash \"{:.100}\"; upload it first", hash));
    }
    return {hash, folder / hash};
}

void sweep_uploads(const std::filesystem::path& folder, const std::set<std::string>& wanted) {
    const auto yesterday = std::filesystem::file_time_type::clock::now() - std::chrono::hours(24);
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
        if (!wanted.contains(file.path().filename()) && file.last_write_time(ignored) < yesterday) {
            remove(file.path(), ignored);
        }
    }
}

}  // namespace ktune::service
