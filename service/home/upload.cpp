#include "service/home/upload.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <boost/beast/core/detail/base64.hpp>
#include <cstring>

namespace ktune::service {
namespace {

[[noreturn]] void fail_upload(const std::string& path) {
    throw Error(fmt::format("cannot write {}: {}", path, std::generic_category().message(errno)),
                "storage");
}

}  // namespace

Upload::Upload(const std::filesystem::path& folder) : partial_(folder / "partial-XXXXXX") {
    create_directories(folder);
    file_ = Descriptor(mkostemp(partial_.data(), O_CLOEXEC));
    if (!file_) fail_upload(partial_);
}

Upload::~Upload() {
    unlink(partial_.c_str());
}

void Upload::add_base64(std::string_view chunk, std::int64_t most_bytes) {
    namespace base64 = boost::beast::detail::base64;
    std::string bytes(base64::decoded_size(chunk.size()) + 3, '\0');
    const auto [written, read] = base64::decode(bytes.data(), chunk.data(), chunk.size());
    if (chunk.size() % 4 != 0 || chunk.find_first_not_of('=', read) != std::string_view::npos) {
        throw InputError("\"data\" must be base64, on one line");
    }
    bytes.resize(written);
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
        if (count < 0) fail_upload(partial_);
        left.remove_prefix(count);
    }
}

std::string Upload::finish() {
    if (fsync(file_.get()) != 0) fail_upload(partial_);
    auto hash = hash_.text();
    std::filesystem::rename(partial_, std::filesystem::path(partial_).replace_filename(hash));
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
