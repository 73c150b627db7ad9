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
    static constexpr std::size_t block_steps = 4;

    template <class Wide, std::size_t block_columns>
    void compute_block(std::size_t top, std::size_t left) const {
        using Row = std::array<Wide, block_columns>;
        const std::size_t rows = std::min(block_rows, c.size() / n - top);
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

    template <class Wide, std::size_t block_columns>
    void compute_blocks() const {
        const std::size_t across = (n + block_columns - 1) / block_columns;
        const std::size_t down = (c.size() / n + block_rows - 1) / block_rows;
        const auto compute = [&](std::size_t block) {
            compute_block<Wide, block_columns>(block / across * block_rows,
                                               block % across * block_columns);
        };
        each_on_cores(across * down, compute, 1 + 256 / k);
    }

    template <class Wide>
    void compute_in() const {
        n <= 8 ? compute_blocks<Wide, 4>() : compute_blocks<Wide, 32>();
    }

    /// Returns how far a right result may be off.
    template <class Wide>
    [[nodiscard]] double compute_precisely() const {
        const auto of_a = magnitude_of(a);
        const auto of_b = magnitude_of(b);
        const bool whole = of_a.whole && of_b.whole;
        const double term = of_a.largest * of_b.largest;
        const auto terms = static_cast<double>(k);
        if (rounding_error<Item>(terms * term, k, whole) == 0) {
            compute_in<Item>();  // No sum is rounded, in any order.
            return 0;
        }
        compute_in<Wide>();
        // Partial sums may be far above a result that cancels, but seldom above a random walk.
        return rounding_error<Item>(std::max(std::sqrt(terms) * term, magnitude_of(c).largest), k,
                                    whole);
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
            data.allow("c", product.template compute_precisely<Wide>());
        }
    });
}

}  // namespace ktune
