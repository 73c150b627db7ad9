#include "clients/cli/terminal/build_line.hpp"

#include <boost/algorithm/string/join.hpp>
#include <cctype>
#include <vector>

#include "clients/cli/terminal/text.hpp"

namespace ktune::cli {
namespace {

/// In double quotes where it needs any, since a shell and an OpenCL compiler both take those.
std::string compiler_word(const std::string& text) {
    if (shell_word(text) == text) return text;
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\' || c == '$' || c == '`') quoted += '\\';
        quoted += c;
    }
    return quoted + '"';
}

/// The words of build options, without the double quotes that keep one together.
std::vector<std::string> split_options(const std::string& options) {
    std::vector<std::string> words(1);
    bool quoted = false;
    for (const char c : options) {
        if (c == '"') {
            quoted = !quoted;
        } else if (quoted || std::isspace(static_cast<unsigned char>(c)) == 0) {
            words.back() += c;
        } else {
            words.emplace_back();
        }
    }
    std::erase(words, "");
    return words;
}

}  // namespace

std::string build_line(const std::map<std::string, std::string>& defines,
                       const std::string& options) {
    const auto words = split_options(options);
    std::vector<std::string> parts;
    parts.reserve(defines.size() + words.size());
    for (const auto& [name, value] : defines)
        parts.push_back("-D " + compiler_word(name) + '=' + compiler_word(value));
    for (const auto& word : words) {
        // A compiler takes quotes around a macro's value, and not around its name.
        const auto value = word.find('=') + 1;
        auto& part = parts.emplace_back(value == 0 ? "" : compiler_word(word.substr(0, value)));
        if (value < word.size()) part += compiler_word(word.substr(value));
    }
    return boost::join(parts, " ");
}

}  // namespace ktune::cli
