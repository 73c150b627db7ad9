#include "kernels/host_code.hpp"
#include "kernels/rounding.hpp"

namespace ktune {

HostCode scan_host() {
    return host_code<std::int32_t, std::uint32_t, std::uint64_t>(
        []<class Item, class Wide>(const HostData& data) {
            const auto x = data.buffer<const Item>("x");
            const auto y = data.buffer<Item>("y");
            const bool inclusive = data.problem.at("mode").text() == "inclusive";
            Wide sum = 0;
            for (std::size_t i = 0; i < x.size(); ++i) {
                const Wide before = sum;
                sum += x[i];
                y[i] = static_cast<Item>(inclusive ? sum : before);
            }
            if constexpr (std::is_floating_point_v<Item> && !std::is_same_v<Item, Wide>) {
                data.allow("y", rounding_error<Item>(magnitude_of(y).largest, x.size(),
                                                     magnitude_of(x).whole));
            }
        });
}

}  // namespace ktune
