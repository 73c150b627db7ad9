#include <algorithm>

#include "kernels/host_code.hpp"

namespace ktune {

HostCode stencil_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto weights = data.buffer<const Item>("weights");
        const auto y = data.buffer<Item>("y");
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
