#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/sums.hpp"

namespace ktune {

HostCode reduce_host() {
    return host_code<std::int32_t>([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto op = data.problem.at("op").text();
        auto& result = data.buffer<Item>("result")[0];
        if (op != "sum") {
            const bool least = op == "min";
            result = std::accumulate(x.begin(), x.end(), x[0], [least](Item best, Item value) {
                return (least ? value < best : value > best) || std::isnan(value) ? value : best;
            });
        } else if constexpr (std::is_integral_v<Item>) {
            // It wraps around, as it does on the device.
            result = static_cast<Item>(std::accumulate(x.begin(), x.end(), std::int64_t{0}));
        } else {
            write_sum<Item, Wide>(data, x.size(), [=](std::size_t i) { return x[i]; });
        }
    });
}

}  // namespace ktune
