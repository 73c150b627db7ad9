#pragma once

#include <fmt/core.h>
#include <cstddef>
#include <cstdint>
#include <vector>
#include "tuner/base/error.hpp"

namespace ktune {

/// Python's `range(*arguments)`. Throws InputError for arguments that Python refuses, and for more
/// than `most` values (`limit`).
[[nodiscard]] inline std::vector<std::int64_t> integer_range(std::vector<std::int64_t> arguments,
                                                             std::size_t most) {
    if (arguments.size() == 1) arguments = {0, arguments[0]};
    if (arguments.size() == 2) arguments.push_back(1);
    if (arguments.size() != 3) throw InputError("range() takes a start, a stop and a step");
    const auto stop = arguments[1];
    const auto step = arguments[2];
    if (step == 0) throw InputError("a range's step cannot be 0");
    std::vector<std::int64_t> values;
    for (auto value = arguments[0]; step > 0 ? value < stop : value > stop;) {
        if (values.size() == most) {
            throw InputError(fmt::format("the range has over {} values, which is the limit", most),
                             "limit");
        }
        values.push_back(value);
        if (__builtin_add_overflow(value, step, &value)) break;
    }
    return values;
}

}  // namespace ktune
