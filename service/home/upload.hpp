#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tuner/base/descriptor.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/base/staged_file.hpp"
#include "tuner/plan/data_file.hpp"

namespace ktune::service {

/// A file on its way into the data folder, where it is named by its content's hash. Unless it is
/// finished, nothing of it stays.
class Upload {
public:
    explicit Upload(const std::filesystem::path& folder);

    void add_base64(std::string_view chunk, std::int64_t most_bytes);

    /// Where the chunks so far are, until it is finished.
    [[nodiscard]] std::filesystem::path path() const { return staged_.path(); }

    /// Returns the hash.
    std::string finish();

private:
    StagedFile staged_;
    Descriptor file_;
    ContentHash hash_;
    std::int64_t size_bytes_ = 0;
};

/// Throws InputError unless `hash` is that of a file in the data folder.
[[nodiscard]] DataFile uploaded_file(const std::filesystem::path& folder, const std::string& hash);

/// The files of the data folder that are neither `wanted` nor on their way in to this process.
[[nodiscard]] std::vector<std::filesystem::path> unused_uploads(
    const std::filesystem::path& folder, const std::set<std::string>& wanted);

/// For a daemon that starts. Removes unfinished files, and the unused ones that are over a day old:
/// the client of a newer one may be about to name it.
void sweep_uploads(const std::filesystem::path& folder, const std::set<std::string>& wanted);

/// The files that clients have uploaded, and may name for as long as they are connected. Any thread
/// may use it.
class FreshUploads {
public:
    void add(const std::string& hash, const std::weak_ptr<void>& client);
    [[nodiscard]] std::set<std::string> hashes() const;

private:
    mutable std::mutex mutex_;
    std::vector<std::pair<std::string, std::weak_ptr<void>>> uploads_;
};

}  // namespace ktune::service
