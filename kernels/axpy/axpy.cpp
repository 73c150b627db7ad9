#include "kernels/sums.hpp"

namespace ktune {

HostCode axpy_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<Item>("y");
        const Wide alpha = scalar_of<Item>(data, "alpha");
        allow_for_terms<Item, Wide>(data, "y", 2, y.size(), [=](std::size_t i) { return y[i]; });
        each_index<Item, Wide>(y.size(), [=](std::size_t i) { y[i] = alpha * x[i] + y[i]; });
    });
}

}  // namespace ktune
