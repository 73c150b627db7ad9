#include <algorithm>
#include <vector>

#include "kernels/sums.hpp"

namespace ktune {

// In blocks of one window, each window is the end of a block and the start of the next.
HostCode moving_average_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<Item>("y");
        const auto window = std::min<std::size_t>(data.problem.at("window").integer(), x.size());
        // No kernel adds more than 64 terms in a row.
        allow_for_terms<Item, Wide>(data, "y", 64, x.size(), [=](std::size_t i) { return x[i]; });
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
