#pragma once

#include <cstddef>
#include <functional>

namespace ktune {

/// Calls `work` on ranges that together make 0 to `count`, on all cores when there is much to do.
/// Passes on what `work` throws.
void split_among_cores(std::size_t count,
                       const std::function<void(std::size_t begin, std::size_t end)>& work);

}  // namespace ktune
