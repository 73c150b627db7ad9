#include "kernels/host_code.hpp"

namespace ktune {

HostCode dot_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<const Item>("y");
        Wide sum = 0;
        for (std::size_t i = 0; i < x.size(); ++i) sum += Wide{x[i]} * y[i];
        data.buffer<Item>("result")[0] = sum;
    });
}

}  // namespace ktune
