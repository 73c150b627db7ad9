#pragma once

#include <string>
#include <string_view>

namespace ktune::service {

/// The last line of a bundle, without its newline: `end`, and a hash of the lines before it. Line
/// ends and blank lines do not count, since Git and editors change them.
[[nodiscard]] std::string seal_of(std::string_view lines);

}  // namespace ktune::service
