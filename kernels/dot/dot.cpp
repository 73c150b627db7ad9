#include "kernels/sums.hpp"

namespace ktune {

HostCode dot_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<const Item>("y");
        write_sum<Item, Wide>(data, x.size(), [=](std::size_t i) { return Wide{x[i]} * y[i]; });
    });
}

}  // namespace ktune
