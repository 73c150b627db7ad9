#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// UTF-8 text by the columns that it takes on a terminal: two for a Chinese character, and none for
/// a combining accent or a style's escape sequence. A word is what stands between spaces.
namespace ktune::cli {

[[nodiscard]] std::size_t text_width(std::string_view text);

[[nodiscard]] std::size_t widest_word(std::string_view text);

/// The spaces that bring `text` up to `width`.
[[nodiscard]] std::string padding(std::string_view text, std::size_t width);

/// At most `width` columns, with `…` for the end if that is cut. Where it can, it cuts between
/// words.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

/// At most `width` columns, with `…` for the middle if that is cut, since long names and paths
/// often differ only at their ends.
[[nodiscard]] std::string elided(std::string_view word, std::size_t width);

/// One line, broken at spaces. A word that is too long has a line to itself.
[[nodiscard]] std::vector<std::string> folded(std::string_view line, std::size_t first_width,
                                              std::size_t later_width);

}  // namespace ktune::cli
