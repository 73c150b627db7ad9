#include "tuner/spec/sources/raw_string.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

/// As C++ has it.
constexpr std::size_t longest_raw_delimiter = 16;

/// The first place from `place` on that is no space, comment or separator of literals.
std::size_t skip_between_literals(std::string_view text, std::size_t place) {
    while ((place = text.find_first_not_of(" \t\n\v\f;,", place)) != std::string_view::npos) {
        const auto opener = text.substr(place, 2);
        if (opener != "//" && opener != "/*") return place;
        const std::string_view closer = opener == "//" ? "\n" : "*/";
        place = text.find(closer, place + opener.size());
        if (place == std::string_view::npos) break;
        place += closer.size();
    }
    return text.size();
}

}  // namespace

std::string unwrap_raw_strings(const std::string& text) {
    auto place = skip_between_literals(text, 0);
    if (text.compare(place, 2, "R\"") != 0) return text;
    std::string code = text;
    std::ranges::replace_if(
        code, [](char c) { return c != '\n'; }, ' ');
    while (place < text.size()) {
        const auto open = text.find('(', place);
        if (text.compare(place, 2, "R\"") != 0 || open - place - 2 > longest_raw_delimiter)
            return text;
        const auto closer = ')' + text.substr(place + 2, open - place - 2) + '"';
        const auto close = text.find(closer, open);
        if (close == std::string::npos)
            throw InputError(fmt::format("the raw string has no closing {}", closer));
        code.replace(open + 1, close - open - 1, text, open + 1, close - open - 1);
        place = skip_between_literals(text, close + closer.size());
    }
    return code;
}

}  // namespace ktune
