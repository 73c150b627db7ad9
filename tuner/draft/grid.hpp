#pragma once

#include <string>
#include <vector>

#include "tuner/draft/reading/kernel_facts.hpp"
#include "tuner/draft/reading/kernel_use.hpp"

namespace ktune {

/// One dimension of a launch.
struct GridAxis {
    Polynomial extent;       ///< How many elements it covers; 0 where no argument seems to say.
    Polynomial step = 1;     ///< How many of them a work-item takes, or a group if `by_group`.
    Polynomial side;         ///< Of a group; 0 where the source names none.
    bool by_group = false;   ///< The kernel counts from its group's index.
    bool is_tested = false;  ///< The kernel tests its index against the extent.
};

struct Grid {
    std::vector<GridAxis> axes;
    bool uses_groups = false;  ///< The kernel can tell how its work-items are grouped.
    bool knows_extent = true;  ///< The source leaves no doubt of how many work-items it needs.
    bool knows_sides = true;
};

/// Whether an argument's name is usual for a size, or for an offset. That never settles a
/// question: it only picks the value that stands beside one.
[[nodiscard]] bool sounds_like_size(const std::string& name);
[[nodiscard]] bool sounds_like_offset(const std::string& name);

/// `wholes` are the names that `use` has for the whole-number arguments, in their order.
[[nodiscard]] Grid read_grid(const KernelFacts& facts, const KernelUse& use,
                             const std::vector<std::string>& wholes);

}  // namespace ktune
