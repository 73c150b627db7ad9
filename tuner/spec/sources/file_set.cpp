#include "tuner/spec/sources/file_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/file.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/base/text.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_toml_bytes = 1 << 20;
constexpr std::size_t most_text_bytes = 8 << 20;
constexpr std::size_t most_spec_files = 256;

[[noreturn]] void refuse_absent(const std::string& key) {
    throw InputError(fmt::format("there is no file {}; a path starts from the Spec's folder", key));
}

}  // namespace

FileSet::FileSet(const std::filesystem::path& toml)
    : folder_(toml.parent_path()), read_{.main = toml.filename()} {
    static_cast<void>(open_regular_file(toml));
}

FileSet FileSet::in_folder(const std::filesystem::path& folder) {
    FileSet files;
    files.folder_ = folder;
    return files;
}

FileSet::FileSet(const SpecFiles& given, const std::set<std::string>* absent)
    : given_(&given), absent_(absent), read_{.main = given.main} {}

const std::string* FileSet::text(const std::string& key) {
    if (const auto known = read_.texts.find(key); known != read_.texts.end()) return &known->second;
    const auto raw = raw_text(key);
    if (!raw) {
        read_.absent.insert(key);
        return nullptr;
    }
    text_bytes_ += raw->size();
    const auto most_bytes = key == read_.main ? most_toml_bytes : most_text_bytes;
    if (text_bytes_ > most_bytes || read_.texts.size() == most_spec_files) {
        throw InputError(
            fmt::format("{} is past a Spec's limits: {} MiB of TOML, and {} MiB in {} files in all",
                        key, most_toml_bytes >> 20, most_text_bytes >> 20, most_spec_files),
            "limit");
    }
    if (raw->find('\0') != std::string::npos) {
        throw InputError(fmt::format("{} is not UTF-8 text; save it as UTF-8", key), "bad_spec");
    }
    return &(read_.texts[key] = plain_text(*raw));
}

const std::string& FileSet::required_text(const std::string& key) {
    const auto* found = text(key);
    if (found == nullptr) refuse_absent(key);
    return *found;
}

DataFile FileSet::data(const std::string& key) {
    if (const auto known = read_.data.find(key); known != read_.data.end()) return known->second;
    if (given_ == nullptr) return read_.data[key] = hash_file(folder_ / key);
    if (const auto found = given_->data.find(key); found != given_->data.end())
        return read_.data[key] = found->second;
    ask_for(key, true);
    refuse_absent(key);
}

std::optional<std::string> FileSet::raw_text(const std::string& key) const {
    if (given_ == nullptr) {
        std::error_code ignored;
        if (!is_regular_file(folder_ / key, ignored)) return std::nullopt;
        return read_regular_file(folder_ / key, most_text_bytes);
    }
    if (const auto found = given_->texts.find(key); found != given_->texts.end())
        return found->second;
    ask_for(key, false);
    return std::nullopt;
}

void FileSet::ask_for(const std::string& key, bool is_data) const {
    if (absent_ == nullptr || absent_->contains(key)) return;
    throw MissingFile(fmt::format("{} needs the file {}", read_.main, key), key, is_data);
}

std::string file_key(const std::filesystem::path& folder, std::string path) {
    std::ranges::replace(path, '\\', '/');
    return (folder / path).lexically_normal();
}

}  // namespace ktune
