#include <algorithm>
#include <numeric>

#include "kernels/sums.hpp"

namespace ktune {

HostCode stencil_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto weights = data.buffer<const Item>("weights");
        const auto y = data.buffer<Item>("y");
        const double gain =
            std::accumulate(weights.begin(), weights.end(), 0.0,
                            [](double sum, Item weight) { return sum + std::abs(weight); });
        allow_for_terms<Item, Wide>(data, "y", 21, x.size(),
                                    [=](std::size_t i) { return gain * x[i]; });
        each_index<Item, Wide>(y.size(), [=, last = std::ssize(x) - 1](std::ptrdiff_t i) {
            Wide sum = 0;
            for (int k = 0; k < 21; ++k) {
                sum += Wide{weights[k]} * x[std::clamp<std::ptrdiff_t>(i + 10 - k, 0, last)];
            }
            y[i] = sum;
        });
    });
}

}  // namespace ktune
