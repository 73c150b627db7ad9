#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/host_code.hpp"

namespace ktune {

HostCode reduce_host() {
    return host_code<true>([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto op = data.problem.at("op").text();
        auto& result = data.buffer<Item>("result")[0];
        if (op == "sum") {
            // A sum of ints wraps around, as it does on the device.
            using Sum = std::conditional_t<std::is_integral_v<Item>, std::uint32_t, Wide>;
            result = static_cast<Item>(std::accumulate(x.begin(), x.end(), Sum{0}));
            return;
        }
        const bool least = op == "min";
        result = std::accumulate(x.begin(), x.end(), x[0], [least](Item best, Item value) {
            return (least ? value < best : value > best) || std::isnan(value) ? value : best;
        });
    });
}

}  // namespace ktune
