#include <fmt/core.h>

#include "kernels/host_code.hpp"
#include "kernels/sparse.hpp"
#include "tuner/base/error.hpp"

namespace ktune {
namespace {

void require_patterns(std::span<const std::int32_t> patterns, std::span<const std::int32_t> offsets,
                      std::span<const std::int32_t> distances) {
    require_offsets("pattern_offsets", offsets, distances.size());
    require_indices("row_patterns", patterns, offsets.size() - 1, "patterns");
    const auto rows = std::ssize(patterns);
    for (std::ptrdiff_t row = 0; row < rows; ++row) {
        for (auto at = offsets[patterns[row]]; at < offsets[patterns[row] + 1]; ++at) {
            if (const auto column = row + distances[at]; column < 0 || column >= rows) {
                throw InputError(
                    fmt::format("distances[{}] takes row {} to column {}, but there are {} columns",
                                at, row, column, rows));
            }
        }
    }
}

}  // namespace

HostCode spmv_ccsr_host() {
    auto code = host_code([]<class Item, class Wide>(const HostData& data) {
        const auto patterns = data.buffer<const std::int32_t>("row_patterns");
        const auto offsets = data.buffer<const std::int32_t>("pattern_offsets");
        const auto distances = data.buffer<const std::int32_t>("distances");
        const auto values = data.buffer<const Item>("values");
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<Item>("y");
        const Wide beta = scalar_of<Item>(data, "beta");
        if constexpr (!std::is_same_v<Item, Wide>) require_patterns(patterns, offsets, distances);
        each_index<Item, Wide>(y.size(), [=](std::size_t row) {
            Wide sum = kept_of(beta, y[row]);
            for (auto at = offsets[patterns[row]]; at < offsets[patterns[row] + 1]; ++at) {
                sum += Wide{values[at]} * x[row + distances[at]];
            }
            y[row] = sum;
        });
        if constexpr (!std::is_same_v<Item, Wide>) {
            data.allow("y", product_error<Item>(offsets, values, x, y));
        }
    });
    code.data_sizes = {"rows", "patterns", "entries"};
    return code;
}

}  // namespace ktune
