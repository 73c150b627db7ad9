#include "db/formats/json_file.hpp"

#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "db/formats/fields.hpp"
#include "db/formats/result_file.hpp"

namespace ktune {
namespace {

constexpr int max_file_depth = 32;

std::string unpacked_text(const std::filesystem::path& path) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
    if (!file) throw InputError(std::strerror(errno));
    std::string text;
    std::array<char, 1 << 16> chunk;
    for (int size = 0; (size = gzread(file.get(), chunk.data(), chunk.size())) > 0;) {
        if (std::memchr(chunk.data(), 0, size) != nullptr) {
            throw InputError("this is not text in UTF-8, plain or gzipped");
        }
        text.append(chunk.data(), size);
        if (text.size() > max_result_file_bytes) {
            throw InputError(
                fmt::format("it holds more than the limit of {} MiB", max_result_file_bytes >> 20),
                "limit");
        }
    }
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) throw InputError(std::strerror(errno));
    if (status != Z_OK) throw InputError("the gzip data is damaged or cut off");
    return text;
}

struct Mended {
    std::string text;
    int depth = 0;               ///< How many brackets are open at the end.
    std::size_t last_entry = 0;  ///< The end of the longest start of `text` that `}}` would close.
};

/// The length of the word with which Python writes a number that JSON lacks, if one starts here.
std::size_t non_finite_length(std::string_view rest) {
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (rest.starts_with(word)) return word.size();
    }
    return 0;
}

Mended mend_python_json(std::string_view text) {
    Mended mended;
    mended.text.reserve(text.size());
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const bool may_be_word = !quoted && (c == 'N' || c == 'I' || c == '-');
        if (const auto length = may_be_word ? non_finite_length(text.substr(at)) : 0) {
            mended.text += "null";
            at += length - 1;
            continue;
        }
        mended.text += c;
        if (quoted && c == '\\' && at + 1 < text.size()) mended.text += text[++at];
        if (c == '"') quoted = !quoted;
        if (quoted) continue;
        mended.depth +=
            static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
        if (mended.depth == 2 && (c == '{' || c == '}')) mended.last_entry = mended.text.size();
        if (mended.depth > max_file_depth) {
            throw InputError(fmt::format("it nests deeper than {} levels", max_file_depth),
                             "limit");
        }
    }
    return mended;
}

}  // namespace

Json read_json_file(const std::filesystem::path& path, bool& cut_off) {
    auto mended = mend_python_json(unpacked_text(path));
    mended.text.erase(mended.text.find_last_not_of(" \t\r\n") + 1);
    if (mended.text.empty()) throw InputError("the file is empty");
    cut_off = false;
    try {
        return Json::parse(mended.text);
    } catch (const Json::parse_error& error) {
        // A fault before the end is damage, and to stop there would drop the entries after it.
        if (error.byte <= mended.text.size()) throw;
        mended.text.replace(mended.last_entry, std::string::npos, "}}");
        auto closed = Json::parse(mended.text, nullptr, false);
        if (!closed.contains("cache")) throw InputError("it is cut off: " + json_complaint(error));
        cut_off = true;
        return closed;
    }
}

}  // namespace ktune
