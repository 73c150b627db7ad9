#pragma once

#include <algorithm>
#include <string_view>

namespace ktune {

/// Removes the first line from `text`, and returns it without its `\n` or `\r\n`.
inline std::string_view take_line(std::string_view& text) {
    auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
}

}  // namespace ktune
