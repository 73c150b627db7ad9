#pragma once

#include <string>

namespace ktune {

/// A file that C++ programs `#include` as raw string literals, `R"(` .. `)"`, with spaces in place
/// of all but their content and the line ends. Any other text comes back as it is. Throws
/// InputError for a literal that does not end.
[[nodiscard]] std::string unwrap_raw_strings(const std::string& text);

}  // namespace ktune
