#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ktune {

/// Python's `range(*arguments)`. Throws InputError for arguments that Python refuses, and for more
/// than `most` values (`limit`).
[[nodiscard]] std::vector<std::int64_t> integer_range(std::vector<std::int64_t> arguments,
                                                      std::size_t most);

}  // namespace ktune
