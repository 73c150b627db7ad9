#include <algorithm>
#include <array>

#include "kernels/host_code.hpp"
#include "kernels/rounding.hpp"

namespace ktune {
namespace {

template <class Item>
struct Product {
    std::span<const Item> a, b;
    std::span<Item> c;
    std::size_t n, k;

    void compute_plainly() const {
        std::fill(c.begin(), c.end(), Item{0});
        for (std::size_t row = 0; row < c.size() / n; ++row) {
            for (std::size_t step = 0; step < k; ++step) {
                const Item factor = a[row * k + step];
                for (std::size_t j = 0; j < n; ++j) c[row * n + j] += factor * b[step * n + j];
            }
        }
    }

    /// A block's sums fit the first-level cache, and its fixed width lets the compiler use vectors.
    static constexpr std::size_t block_rows = 64;
    static constexpr std::size_t block_columns = 32;
    static constexpr std::size_t block_steps = 4;

    template <class Wide>
    void compute_block(std::size_t top, std::size_t rows, std::size_t left) const {
        using Row = std::array<Wide, block_columns>;
        const std::size_t columns = std::min(block_columns, n - left);
        std::array<Row, block_rows> sums{};
        for (std::size_t start = 0; start < k; start += block_steps) {
            const std::size_t steps = std::min(block_steps, k - start);
            std::array<Row, block_steps> of_b{};
            for (std::size_t step = 0; step < steps; ++step) {
                std::copy_n(&b[(start + step) * n + left], columns, of_b[step].begin());
            }
            for (std::size_t i = 0; i < rows; ++i) {
                std::array<Wide, block_steps> of_a{};
                std::copy_n(&a[(top + i) * k + start], steps, of_a.begin());
                for (std::size_t j = 0; j < block_columns; ++j) {
                    sums[i][j] += (of_a[0] * of_b[0][j] + of_a[1] * of_b[1][j]) +
                                  (of_a[2] * of_b[2][j] + of_a[3] * of_b[3][j]);
                }
            }
        }
        for (std::size_t i = 0; i < rows; ++i) {
            std::copy_n(sums[i].begin(), columns, &c[(top + i) * n + left]);
        }
    }

    template <class Wide>
    void compute_precisely() const {
        // The work is counted in multiplications, of which each row of the result takes n * k.
        split_among_cores(c.size() * k, [&](std::size_t begin, std::size_t end) {
            const std::size_t last = end / (n * k);
            for (std::size_t top = begin / (n * k); top < last; top += block_rows) {
                for (std::size_t left = 0; left < n; left += block_columns) {
                    compute_block<Wide>(top, std::min(block_rows, last - top), left);
                }
            }
        });
    }

    /// Partial sums may be far above a result that cancels, but seldom above a random walk.
    [[nodiscard]] double allowed_error() const {
        const auto of_a = magnitude_of(a);
        const auto of_b = magnitude_of(b);
        const double walk = std::sqrt(static_cast<double>(k)) * of_a.largest * of_b.largest;
        return rounding_error<Item>(std::max(walk, magnitude_of(c).largest), k,
                                    of_a.whole && of_b.whole);
    }
};

}  // namespace

HostCode gemm_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto b = data.buffer<const Item>("b");
        const auto n = static_cast<std::size_t>(data.problem.at("n").integer());
        const Product<Item> product{data.buffer<const Item>("a"), b, data.buffer<Item>("c"), n,
                                    b.size() / n};
        if constexpr (std::is_same_v<Item, Wide>) {
            product.compute_plainly();
        } else {
            product.template compute_precisely<Wide>();
            data.allow("c", product.allowed_error());
        }
    });
}

}  // namespace ktune
