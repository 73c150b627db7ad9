#include "kernels/host_code.hpp"
#include "kernels/sparse.hpp"

namespace ktune {

HostCode spmv_csr_host() {
    auto code = host_code([]<class Item, class Wide>(const HostData& data) {
        const auto offsets = data.buffer<const std::int32_t>("row_offsets");
        const auto columns = data.buffer<const std::int32_t>("columns");
        const auto values = data.buffer<const Item>("values");
        const auto x = data.buffer<const Item>("x");
        const auto y = data.buffer<Item>("y");
        const Wide beta = scalar_of<Item>(data, "beta");
        if constexpr (!std::is_same_v<Item, Wide>) {
            require_offsets("row_offsets", offsets, columns.size());
            require_indices("columns", columns.first(offsets.back()), x.size(), "values in x");
        }
        each_index<Item, Wide>(y.size(), [=](std::size_t row) {
            Wide sum = kept_of(beta, y[row]);
            for (auto at = offsets[row]; at < offsets[row + 1]; ++at) {
                sum += Wide{values[at]} * x[columns[at]];
            }
            y[row] = sum;
        });
        if constexpr (!std::is_same_v<Item, Wide>) {
            data.allow("y", product_error<Item>(offsets, values, x, y));
        }
    });
    code.data_sizes = {"rows", "cols", "nnz"};
    return code;
}

}  // namespace ktune
