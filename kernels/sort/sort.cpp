#include <algorithm>
#include <cmath>

#include "kernels/host_code.hpp"

namespace ktune {

HostCode sort_host() {
    return host_code<std::int32_t, std::uint32_t, std::uint64_t>(
        []<class Key, class Wide>(const HostData& data) {
            const auto keys = data.buffer<const Key>("keys");
            const auto sorted = data.buffer<Key>("sorted");
            std::copy(keys.begin(), keys.end(), sorted.begin());
            // The check takes any NaN for another, and -0 for 0.
            auto* const nans = std::partition(sorted.data(), sorted.data() + sorted.size(),
                                              [](Key key) { return !std::isnan(key); });
            std::sort(sorted.data(), nans);
        });
}

}  // namespace ktune
