#include "kernels/sparse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/base/error.hpp"

namespace ktune {

void require_offsets(std::string_view name, std::span<const std::int32_t> offsets,
                     std::size_t entries) {
    if (offsets.front() != 0) {
        throw InputError(fmt::format("{}[0] is {}, but offsets start at 0", name, offsets.front()));
    }
    if (const auto fall = std::is_sorted_until(offsets.begin(), offsets.end());
        fall != offsets.end()) {
        throw InputError(fmt::format("{}[{}] is {}, which is less than the {} before it", name,
                                     fall - offsets.begin(), *fall, *(fall - 1)));
    }
    if (std::cmp_greater(offsets.back(), entries)) {
        throw InputError(
            fmt::format("{} ends at {}, but there are {} entries", name, offsets.back(), entries));
    }
}

void require_indices(std::string_view name, std::span<const std::int32_t> indices,
                     std::size_t count, std::string_view things) {
    for (std::size_t i = 0; i < indices.size(); ++i) {
        if (indices[i] < 0 || std::cmp_greater_equal(indices[i], count)) {
            throw InputError(fmt::format("{}[{}] is {}, but there are {} {}, counted from 0", name,
                                         i, indices[i], count, things));
        }
    }
}

}  // namespace ktune
