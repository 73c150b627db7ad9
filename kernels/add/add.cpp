#include "kernels/host_code.hpp"

namespace ktune {

HostCode add_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto a = data.buffer<const Item>("a");
        const auto b = data.buffer<const Item>("b");
        const auto c = data.buffer<Item>("c");
        each_index<Item, Wide>(c.size(), [=](std::size_t i) { c[i] = Wide{a[i]} + b[i]; });
    });
}

}  // namespace ktune
