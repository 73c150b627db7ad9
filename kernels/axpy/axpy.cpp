#include "kernels/sums.hpp"

namespace ktune {

HostCode axpy_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<Item>("y");
        const Wide alpha = scalar_of<Item>(data, "alpha");
        const Wide beta = scalar_of<Item>(data, "beta");
        const auto kept = [=](std::size_t i) { return kept_of(beta, y[i]); };
        allow_for_terms<Item, Wide>(data, "y", 2, y.size(), kept);
        each_index<Item, Wide>(y.size(), [=](std::size_t i) { y[i] = alpha * x[i] + kept(i); });
    });
}

}  // namespace ktune
