#include "db/formats/json_file.hpp"

#include <zlib.h>
#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "db/formats/fields.hpp"
#include "db/formats/result_file.hpp"
#include "tuner/base/json/outline.hpp"

namespace ktune {
namespace {

constexpr int max_file_depth = 32;

/// The parser keeps several copies of the string that it is in, and of all that it has read since
/// the last string or number. No source of a Spec is as long as this string.
constexpr std::size_t longest_file_string_bytes = 16 << 20;
constexpr std::size_t longest_bare_stretch_bytes = 1 << 20;

/// What is parsed at once may take this much, and as much again as the file.
constexpr std::size_t least_tree_room_bytes = 24 << 20;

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
    text.shrink_to_fit();
    return text;
}

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

/// Kernel Launcher's wisdom has a value on each line, and may have comments. This makes a list of
/// them, each still on its line. Any other text is returned as it is.
std::string with_wisdom_listed(std::string text) {
    std::string_view rest = text;
    if (rest.starts_with(utf8_mark)) rest.remove_prefix(utf8_mark.size());
    const auto start = std::min(rest.find_first_not_of(" \t\r\n"), rest.size());
    const auto head = rest.substr(start, longest_bare_stretch_bytes);
    const auto header = head.substr(0, head.find_first_of("\r\n"));
    if (header.find("\"tunable_parameters\"") == std::string_view::npos ||
        !header.starts_with('{') || !Json::accept(header)) {
        return text;
    }
    std::string listed = R"({"wisdom":[)";
    for (const char* comma = ""; !rest.empty();) {
        const auto end = std::ranges::find_if(rest, [](char c) { return c == '\r' || c == '\n'; });
        const auto line = rest.substr(0, end - rest.begin() + (end == rest.end() ? 0 : 1));
        rest.remove_prefix(line.size());
        const auto first = line.find_first_not_of(" \t\r\n");
        if (first == std::string_view::npos || line[first] == '#' || line[first] == '/') {
            if (line.ends_with('\n')) listed += '\n';
            continue;
        }
        listed += std::exchange(comma, ",");
        listed += line;
    }
    listed += "]}";
    return listed;
}

struct Mended {
    std::string text;
    std::size_t last_entry = 0;  ///< The end of the longest start of `text` that `}}` would close.
};

/// The length of the word with which Python or C writes a number that JSON lacks, if one starts
/// here.
std::size_t non_finite_length(std::string_view rest) {
    for (const std::string_view word :
         {"NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf"}) {
        if (rest.starts_with(word)) return word.size();
    }
    return 0;
}

bool is_decimal_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

Mended mend_python_json(std::string_view text) {
    Mended mended;
    // Each `NaN` and `inf` grows by a letter, and a cache that is cut off by two braces.
    const auto letters = std::ranges::count(text, 'N') / 2 + std::ranges::count(text, 'n');
    mended.text.reserve(text.size() + letters + 2);
    int depth = 0;
    std::size_t stretch_start = 0;
    for (std::size_t at = 0; at < text.size();) {
        const char c = text[at];
        const bool may_be_word = c == 'N' || c == 'I' || c == 'n' || c == 'i' || c == '-';
        if (const auto length = may_be_word ? non_finite_length(text.substr(at)) : 0) {
            mended.text += "null";
            at += length;
        } else if (c == '"') {
            stretch_start = json_string_end(text, at);
            if (stretch_start - at > longest_file_string_bytes) {
                throw InputError(
                    fmt::format("it has a string of over {} MiB", longest_file_string_bytes >> 20),
                    "limit");
            }
            mended.text += text.substr(at, stretch_start - at);
            at = stretch_start;
        } else {
            if (is_decimal_digit(c) && at > 0 && !is_decimal_digit(text[at - 1]))
                stretch_start = at;
            mended.text += c;
            ++at;
            depth +=
                static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
            if (depth == 2 && (c == '{' || c == '}')) mended.last_entry = mended.text.size();
        }
        if (depth > max_file_depth) {
            throw InputError(fmt::format("it nests deeper than {} levels", max_file_depth),
                             "limit");
        }
        if (at - stretch_start > longest_bare_stretch_bytes) {
            throw InputError(fmt::format("it goes on for over {} MiB without a string or a number, "
                                         "which no file of results does",
                                         longest_bare_stretch_bytes >> 20),
                             "limit");
        }
    }
    return mended;
}

/// Has the parser read a text, make no value of it, and throw at a fault.
struct SyntaxCheck : nlohmann::detail::json_sax_acceptor<Json> {
    template <class Fault>
    bool parse_error(std::size_t /*place*/, const std::string& /*token*/, const Fault& fault) {
        throw Fault(fault);
    }
};

std::size_t after_space(std::string_view text, std::size_t at) {
    return text.find_first_not_of(" \t\r\n", at);
}

/// The value that starts at `start` of a valid list or object.
std::string_view value_at(std::string_view text, std::size_t start) {
    if (text[start] != '"' && text[start] != '{' && text[start] != '[') {
        return text.substr(start, text.find_first_of(",]} \t\r\n", start) - start);
    }
    const char* letters = text.data();
    auto at = start;
    int depth = 0;
    do {
        const char c = letters[at];
        depth += static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
        at = c == '"' ? json_string_end(text, at) : at + 1;
    } while (depth > 0);
    return text.substr(start, at - start);
}

/// The value after a member's name, which is a part of the object's `text`.
std::string_view value_after(std::string_view text, std::string_view name) {
    const auto colon = after_space(text, name.data() + name.size() - text.data());
    return value_at(text, after_space(text, colon + 1));
}

/// Visits what a list or an object holds. A name comes with its quotes, and is empty in a list.
template <class Visit>
void each_entry(std::string_view text, const Visit& visit) {
    for (auto at = after_space(text, 1); at + 1 < text.size();) {
        const auto name = text.front() == '{' ? value_at(text, at) : std::string_view();
        const auto value = name.empty() ? value_at(text, at) : value_after(text, name);
        visit(name, value);
        at = after_space(text, value.data() + value.size() - text.data());
        if (text[at] == ',') at = after_space(text, at + 1);
    }
}

std::string_view within_quotes(std::string_view name) {
    return name.substr(1, name.size() - 2);
}

std::string unquoted(std::string_view name) {
    if (name.find('\\') == std::string_view::npos) return std::string(within_quotes(name));
    return Json::parse(name).get<std::string>();
}

}  // namespace

JsonPart JsonPart::read(const std::filesystem::path& path, bool& cut_off) {
    Mended mended;
    try {
        const auto unpacked = with_wisdom_listed(unpacked_text(path));
        mended = mend_python_json(unpacked);
    } catch (const std::bad_alloc&) {
        throw InputError("there is not enough memory to unpack it", "limit");
    }
    auto& text = mended.text;
    text.erase(text.find_last_not_of(" \t\r\n") + 1);
    if (text.empty()) throw InputError("the file is empty");
    std::string complaint;
    try {
        SyntaxCheck check;
        Json::sax_parse(text, &check);
    } catch (const Json::parse_error& error) {
        // A fault before the end is damage, and to stop there would drop the entries after it.
        if (error.byte <= text.size()) throw;
        complaint = "it is cut off: " + json_complaint(error);
        text.replace(mended.last_entry, std::string::npos, "}}");
        if (!Json::accept(text)) throw InputError(complaint);
    }
    cut_off = !complaint.empty();
    const auto file = std::make_shared<const std::string>(std::move(text));
    const auto start = after_space(*file, file->starts_with(utf8_mark) ? utf8_mark.size() : 0);
    JsonPart document(file, std::string_view(*file).substr(start));
    if (cut_off && !document.find("cache")) throw InputError(complaint);
    return document;
}

std::optional<JsonPart> JsonPart::find(std::string_view name) const {
    std::optional<JsonPart> found;
    if (!is_object()) return found;
    each_entry(text_, [&](std::string_view own, std::string_view value) {
        if (unquoted(own) == name) found = JsonPart(file_, value);
    });
    return found;
}

void JsonPart::each_item(const std::function<void(const JsonPart&)>& visit) const {
    each_entry(text_, [&](std::string_view, std::string_view item) { visit({file_, item}); });
}

void JsonPart::each_member(
    const std::function<void(const std::string& name, const JsonPart&)>& visit) const {
    std::vector<std::string_view> names;
    each_entry(text_, [&](std::string_view name, std::string_view) {
        require_room(2 * names.size() * sizeof(std::string_view));
        names.push_back(name);
    });
    std::ranges::stable_sort(names, {}, within_quotes);
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i + 1 < names.size() && names[i + 1] == names[i]) continue;
        visit(unquoted(names[i]), {file_, value_after(text_, names[i])});
    }
}

Json JsonPart::parse() const {
    require_room(outline_json(text_).tree_bytes);
    return Json::parse(text_);
}

Json JsonPart::parse_except(std::string_view name) const {
    if (!is_object()) return parse();
    auto object = Json::object();
    std::size_t tree_bytes = 0;
    each_entry(text_, [&](std::string_view quoted, std::string_view value) {
        auto own = unquoted(quoted);
        if (own == name && value.front() == '[') value = "[]";
        if (own == name && value.front() == '{') value = "{}";
        tree_bytes += outline_json(R"("":,)").tree_bytes + outline_json(value).tree_bytes;
        require_room(tree_bytes);
        object[std::move(own)] = Json::parse(value);
    });
    return object;
}

void JsonPart::require_room(std::size_t size_bytes) const {
    const auto room_bytes = least_tree_room_bytes + file_->size();
    if (size_bytes <= room_bytes) return;
    throw InputError(
        fmt::format("it has so many values in one place that they would take over {} MiB "
                    "of memory",
                    room_bytes >> 20),
        "limit");
}

}  // namespace ktune
