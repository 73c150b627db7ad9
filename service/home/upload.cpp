#include "service/home/upload.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <algorithm>

#include <cstring>
#include "tuner/base/text.hpp"

namespace ktune::service {
namespace {

[[noreturn]] void fail_upload(const std::string& path) {
    throw Error(fmt::format("cannot write {}: {}", path, std::generic_category().message(errno)),
                "storage");
}

bool is_content_hash(const std::string& name) {
    return name.size() == content_hash("").size() &&
           name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Release 0.1.0 put the word first.
bool is_unfinished(const std::string& name) {
    return name.ends_with(".partial") || name.starts_with("partial-");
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
    if (!is_content_hash(hash) || !exists(folder / hash)) {
        throw InputError(
            fmt::format("the daemon has no data with the hash \"{:.100}\"; upload it first", hash));
    }
    return {hash, folder / hash};
}

std::vector<std::filesystem::path> unused_uploads(const std::filesystem::path& folder,
                                                  const std::set<std::string>& wanted) {
    const auto in_hand = fmt::format("upload.{}-", getpid());
    std::vector<std::filesystem::path> unused;
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
        const std::string name = file.path().filename();
        const bool is_unused = is_unfinished(name)
                                   ? !name.starts_with(in_hand)
                                   : is_content_hash(name) && !wanted.contains(name);
        if (is_unused) unused.push_back(file.path());
    }
    std::ranges::sort(unused);
    return unused;
}

void sweep_uploads(const std::filesystem::path& folder, const std::set<std::string>& wanted) {
    const auto yesterday = std::filesystem::file_time_type::clock::now() - std::chrono::hours(24);
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
        const std::string name = file.path().filename();
        if (is_unfinished(name) ||
            (!wanted.contains(name) && file.last_write_time(ignored) < yesterday)) {
            remove(file.path(), ignored);
        }
    }
}

void FreshUploads::add(const std::string& hash, const std::weak_ptr<void>& client) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(uploads_, [](const auto& upload) { return upload.second.expired(); });
    uploads_.emplace_back(hash, client);
}

std::set<std::string> FreshUploads::hashes() const {
    const std::scoped_lock lock(mutex_);
    std::set<std::string> hashes;
    for (const auto& [hash, client] : uploads_) {
        if (!client.expired()) hashes.insert(hash);
    }
    return hashes;
}

}  // namespace ktune::service
