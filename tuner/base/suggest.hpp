#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ktune {

/// The end of a message about an unknown `word`: `; did you mean "tpb"?` when a known word is
/// close, else `; known: a, b, c`, and nothing when none is known.
[[nodiscard]] std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace ktune
