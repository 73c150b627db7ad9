#include <algorithm>
#include <vector>

#include "kernels/host_code.hpp"

namespace ktune {

// In blocks of one window, each window is the end of a block and the start of the next.
HostCode moving_average_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<Item>("y");
        const auto window = std::min<std::size_t>(data.problem.at("window").integer(), x.size());
        std::vector<Wide> ends(window);
        for (std::size_t block = 0; block < x.size(); block += window) {
            const auto count = std::min(window, x.size() - block);
            Wide start = 0;
            for (std::size_t j = 0; j < count; ++j) {
                start += x[block + j];
                y[block + j] = (ends[j] + start) / std::min(block + j + 1, window);
            }
            for (std::size_t j = count - 1; j > 0; --j) ends[j - 1] = ends[j] + x[block + j];
        }
    });
}

}  // namespace ktune
