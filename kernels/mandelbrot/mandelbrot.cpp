#include "kernels/host_code.hpp"

namespace ktune {

// The counts are defined by arithmetic in `dtype`, so the reference is no wider.
HostCode mandelbrot_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto counts = data.buffer<std::uint32_t>("counts");
        const std::size_t width = data.problem.at("width").integer();
        const auto iterations = data.problem.at("iterations").integer();
        const auto left = scalar_of<Item>(data, "left");
        const auto top = scalar_of<Item>(data, "top");
        const auto column_step = scalar_of<Item>(data, "column_step");
        const auto row_step = scalar_of<Item>(data, "row_step");
        each_index<Item, Wide>(counts.size(), [=](std::size_t pixel) {
            const std::size_t row = pixel / width;
            const Item cx = left + static_cast<Item>(pixel % width) * column_step;
            const Item cy = top + static_cast<Item>(row) * row_step;
            Item x = 0;
            Item y = 0;
            std::uint32_t steps = 0;
            for (; steps < iterations && x * x + y * y <= 4; ++steps) {
                const Item next_x = x * x - y * y + cx;
                y = 2 * x * y + cy;
                x = next_x;
            }
            counts[pixel] = steps;
        });
    });
}

}  // namespace ktune
