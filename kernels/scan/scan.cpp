#include "kernels/host_code.hpp"

namespace ktune {

HostCode scan_host() {
    return host_code<true>([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<Item>("y");
        const bool inclusive = data.problem.at("mode").text() == "inclusive";
        Wide sum = 0;
        for (std::size_t i = 0; i < x.size(); ++i) {
            const Wide before = sum;
            sum += x[i];
            y[i] = static_cast<Item>(inclusive ? sum : before);
        }
    });
}

}  // namespace ktune
