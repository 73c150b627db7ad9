#include "kernels/sums.hpp"

namespace ktune {

HostCode triad_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto b = data.buffer<const Item>("b");
        const auto c = data.buffer<const Item>("c");
        const auto d = data.buffer<const Item>("d");
        const auto a = data.buffer<Item>("a");
        allow_for_terms<Item, Wide>(data, "a", 3, a.size(),
                                    [=](std::size_t i) { return std::abs(a[i]) + std::abs(b[i]); });
        each_index<Item, Wide>(a.size(),
                               [=](std::size_t i) { a[i] = a[i] + (b[i] + Wide{c[i]} * d[i]); });
    });
}

}  // namespace ktune
