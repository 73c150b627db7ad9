#include <cmath>

#include "kernels/host_code.hpp"

namespace ktune {

HostCode pow_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto a = data.buffer<const Item>("a");
        const auto b = data.buffer<const Item>("b");
        const auto c = data.buffer<Item>("c");
        // The C library's pow is within 1 ulp in double, and far slower in long double.
        using Real = std::conditional_t<std::is_same_v<Wide, float>, float, double>;
        each_index<Item, Wide>(c.size(),
                               [=](std::size_t i) { c[i] = std::pow(Real{a[i]}, Real{b[i]}); });
    });
}

}  // namespace ktune
