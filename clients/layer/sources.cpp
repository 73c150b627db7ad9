#include "clients/layer/sources.hpp"

#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <system_error>
#include <vector>

#include "clients/layer/layer.hpp"

namespace ktune::layer {
namespace {

namespace fs = std::filesystem;

/// A Spec takes no more.
constexpr std::size_t most_includes = 256;
constexpr std::size_t most_include_bytes = 8 << 20;

/// Splits at white space outside double quotes, which stay.
std::vector<std::string> option_words(std::string_view options) {
    std::vector<std::string> words(1);
    bool quoted = false;
    for (const char letter : options) {
        quoted ^= letter == '"';
        if (letter == '\n' || (!quoted && std::isspace(static_cast<unsigned char>(letter)) != 0)) {
            words.emplace_back();
        } else {
            words.back() += letter;
        }
    }
    std::erase(words, "");
    return words;
}

/// PyOpenCL ends a source with a random name on drivers whose cache it distrusts.
void drop_cache_defeater(std::string& text) {
    const auto start = text.rfind("\n\n__constant int pyopencl_defeat_cache_");
    if (start != std::string::npos && text.find(';', start) + 1 == text.size()) text.resize(start);
}

/// Collects the files that a source includes into one folder, whichever branch names them.
class IncludeGatherer {
public:
    IncludeGatherer(Source& source, std::vector<fs::path> folders)
        : source_(source), folders_(std::move(folders)) {}

    /// The text with each include under its new name. `beside` is the text's own folder.
    [[nodiscard]] std::string adjusted(std::string text, const fs::path& beside) {
        constexpr std::string_view word = "include";
        for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
            const auto sign = at == 0 ? std::string::npos : text.find_last_not_of(" \t", at - 1);
            const auto open = text.find_first_not_of(" \t", at + word.size());
            if (sign == std::string::npos || text[sign] != '#' || open == std::string::npos ||
                (text[open] != '"' && text[open] != '<')) {
                continue;
            }
            const auto length = text.find_first_of("\">\n", open + 1) - open - 1;
            text.replace(open + 1, length, gather(text.substr(open + 1, length), beside));
        }
        return text;
    }

private:
    std::string gather(const std::string& name, const fs::path& beside) {
        auto folders = folders_;
        if (!beside.empty()) folders.insert(folders.begin(), beside);
        for (const auto& folder : folders) {
            std::error_code absent;
            const auto path = fs::canonical(folder / name, absent);
            if (absent || !fs::is_regular_file(path)) continue;
            if (!names_.contains(path)) add(path, (folder / name).parent_path());
            return names_.at(path);
        }
        return name;
    }

    void add(const fs::path& path, const fs::path& beside) {
        read_bytes_ += fs::file_size(path);
        if (names_.size() == most_includes || read_bytes_ > most_include_bytes) {
            throw std::length_error("its includes are over 256 files or 8 MiB");
        }
        const auto key_of = [](const std::string& name) {
            return std::string(capture::include_folder) + '/' + name;
        };
        std::string name = path.filename();
        while (source_.files.contains(key_of(name))) name.insert(0, "_");
        names_[path] = name;
        auto& kept = source_.files[key_of(name)];
        std::ostringstream text;
        text << std::ifstream(path, std::ios::binary).rdbuf();
        kept = adjusted(text.str(), beside);
    }

    Source& source_;
    std::vector<fs::path> folders_;
    std::map<fs::path, std::string> names_;
    std::size_t read_bytes_ = 0;
};

fs::path binary_link(std::string_view binary) {
    return fs::path(settings().programs) / ("binary-" + hash_text(binary));
}

[[noreturn]] void fail_with_errno() {
    throw std::system_error(errno, std::generic_category(), "its files cannot be written");
}

}  // namespace

std::string hash_text(std::string_view bytes) {
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data(), bytes.size()));
    std::string text;
    for (const auto byte : hash.digest) {
        constexpr std::string_view digits = "0123456789abcdef";
        text += {digits[byte / 16], digits[byte % 16]};
    }
    return text;
}

SourcePointer gather_source(std::string text, std::string_view options) {
    Source source;
    std::vector<fs::path> folders;
    auto& kept_options = source.files[capture::options_file];
    const auto words = option_words(options);
    for (auto word = words.begin(); word != words.end(); ++word) {
        auto option = *word;
        const bool takes_next = option == "-I" || option == "-D" || option == "-U";
        if (takes_next && word + 1 != words.end()) option += (option == "-I" ? "" : " ") + *++word;
        if (option.starts_with("-I")) {
            std::erase(option, '"');
            folders.emplace_back(option.substr(2));
        } else {
            kept_options += option + '\n';
        }
    }
    folders.emplace_back(".");
    drop_cache_defeater(text);
    try {
        source.files[capture::source_file] =
            IncludeGatherer(source, std::move(folders)).adjusted(std::move(text), {});
    } catch (const std::exception& error) {
        return no_source(error.what());
    }
    std::string hashes;
    for (const auto& [name, content] : source.files) hashes += hash_text(name) + hash_text(content);
    source.key = hash_text(hashes);
    return std::make_shared<Source>(std::move(source));
}

SourcePointer no_source(const std::string& lack) {
    return std::make_shared<Source>(Source{.key = hash_text(lack), .lack = lack});
}

SourcePointer source_of_binary(std::string_view binary) {
    std::error_code absent;
    const auto folder = fs::canonical(binary_link(binary), absent);
    return absent ? nullptr : std::make_shared<Source>(Source{.key = folder.filename()});
}

void store_source(const Source& source) {
    const auto folder = fs::path(settings().programs) / source.key;
    if (source.files.empty() || fs::exists(folder)) return;
    auto staged = folder.string() + ".XXXXXX";
    if (mkdtemp(staged.data()) == nullptr) fail_with_errno();
    const auto remove_staged = [](const std::string* path) {
        std::error_code ignored;
        fs::remove_all(*path, ignored);
    };
    const std::unique_ptr<std::string, decltype(remove_staged)> leftover(&staged, remove_staged);
    mkdir((fs::path(staged) / capture::include_folder).c_str(), S_IRWXU);
    for (const auto& [name, content] : source.files)
        write_private(fs::path(staged) / name, content);
    // Another process may have been quicker.
    if (std::rename(staged.c_str(), folder.c_str()) != 0 && !fs::exists(folder)) fail_with_errno();
}

void link_binary(std::string_view binary, const Source& source) {
    if (!fs::exists(fs::path(settings().programs) / source.key)) return;
    const auto link = binary_link(binary);
    // Sources that differ only in their comments may give one binary. The newest counts.
    std::error_code ignored;
    if (fs::read_symlink(link, ignored) == source.key) return;
    fs::remove(link, ignored);
    fs::create_symlink(source.key, link, ignored);
}

void write_private(const fs::path& path, std::string_view content) {
    const Descriptor file(
        open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!file) fail_with_errno();
    while (!content.empty()) {
        const auto count = TEMP_FAILURE_RETRY(write(file.get(), content.data(), content.size()));
        if (count < 0) fail_with_errno();
        content.remove_prefix(count);
    }
}

}  // namespace ktune::layer
