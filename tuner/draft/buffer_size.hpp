#pragma once

#include <string>
#include <vector>

#include "tuner/draft/grid.hpp"
#include "tuner/draft/macro_tables.hpp"

namespace ktune {

struct BufferSize {
    std::vector<Polynomial> sizes;  ///< The largest of them counts.
    std::string doubt;              ///< Why it is a guess; empty if it is none.
};

/// One more than the largest index at which the kernel uses a buffer, on a grid that is complete.
[[nodiscard]] BufferSize buffer_size(const BufferUse& buffer, bool is_constant, const Grid& grid,
                                     const MacroTables& macros);

}  // namespace ktune
