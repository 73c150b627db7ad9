#include "tuner/base/json/outline.hpp"

#include <algorithm>

namespace ktune {
namespace {

// As the JSON library lays them out. A list grows by doubling, so a value counts twice.
constexpr std::size_t json_value_bytes = 32;
constexpr std::size_t json_string_bytes = 48;
constexpr std::size_t json_list_bytes = 32;
constexpr std::size_t json_object_bytes = 64;
constexpr std::size_t json_member_bytes = 16;  ///< Beyond its name and its value.

}  // namespace

std::size_t json_string_end(std::string_view text, std::size_t start) {
    const char* letters = text.data();
    for (auto at = start + 1, size = text.size(); at < size; ++at) {
        if (letters[at] == '"') return at + 1;
        if (letters[at] == '\\') ++at;
    }
    return text.size();
}

JsonOutline outline_json(std::string_view text) {
    JsonOutline outline;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '"') {
            outline.tree_bytes += json_string_bytes;
            at = json_string_end(text, at) - 1;
        } else if (letter == ',') {
            outline.tree_bytes += json_value_bytes;
        } else if (letter == ':') {
            outline.tree_bytes += json_member_bytes;
        } else if (letter == '[' || letter == '{') {
            outline.tree_bytes +=
                json_value_bytes + (letter == '[' ? json_list_bytes : json_object_bytes);
            outline.depth = std::max(outline.depth, ++depth);
        } else if (letter == ']' || letter == '}') {
            --depth;
        }
    }
    return outline;
}

}  // namespace ktune
