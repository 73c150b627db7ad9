#pragma once

#include <algorithm>
#include <vector>

namespace ktune {

/// Of one value or more. For an even count, the mean of the middle two.
[[nodiscard]] inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace ktune
