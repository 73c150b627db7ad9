#include "kernels/sums.hpp"

namespace ktune {

HostCode muldiv_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto a = data.buffer<const Item>("a");
        const auto b = data.buffer<const Item>("b");
        const auto c = data.buffer<const Item>("c");
        const auto d = data.buffer<const Item>("d");
        const auto out = data.buffer<Item>("out");
        allow_for_terms<Item, Wide>(data, "out", 2, a.size(),
                                    [=](std::size_t i) { return a[i] * b[i]; });
        each_index<Item, Wide>(
            out.size(), [=](std::size_t i) { out[i] = Wide{a[i]} * b[i] + Wide{c[i]} / d[i]; });
    });
}

}  // namespace ktune
