#include <algorithm>
#include <vector>

#include "kernels/sums.hpp"

namespace ktune {

// In blocks of one window, each window is the end of a block and the start of the next.
HostCode moving_average_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<Item>("y");
        const auto n = x.size();
        const bool centered = data.problem.at("align").text() == "centered";
        // A longer window holds no more values.
        const auto window =
            std::min<std::size_t>(data.problem.at("window").integer(), centered ? 2 * n : n);
        const auto after = centered ? (window - 1) / 2 : 0;
        // No kernel adds more than 64 terms in a row.
        allow_for_terms<Item, Wide>(data, "y", 64, n, [=](std::size_t i) { return x[i]; });
        const auto padded = [=](std::size_t i) { return i < n ? x[i] : 0; };
        std::vector<Wide> ends(window);
        for (std::size_t block = 0; block < n + after; block += window) {
            const auto count = std::min(window, n + after - block);
            Wide start = 0;
            for (std::size_t j = 0; j < count; ++j) {
                const auto end = block + j + 1;
                start += padded(end - 1);
                if (end <= after) continue;
                const auto terms = std::min(end, n) - (end - std::min(end, window));
                y[end - 1 - after] = (ends[j] + start) / terms;
            }
            for (std::size_t j = count - 1; j > 0; --j) ends[j - 1] = ends[j] + padded(block + j);
        }
    });
}

}  // namespace ktune
