#pragma once

#include <cstddef>
#include <string_view>

namespace ktune {

/// What parsing a text would come to, found without making any value.
struct JsonOutline {
    int depth = 0;               ///< The most lists and objects that are open at once.
    std::size_t tree_bytes = 0;  ///< About the memory of its values, less the text of its strings.
};

/// The text need not be valid.
[[nodiscard]] JsonOutline outline_json(std::string_view text);

/// The place after the string whose opening quote is at `start`, or the text's size if it has no
/// end.
[[nodiscard]] std::size_t json_string_end(std::string_view text, std::size_t start);

}  // namespace ktune
