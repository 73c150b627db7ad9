// The loops are as a programmer would first write them. They are built with -O3 for this processor,
// and the sums may be reordered, so that the compiler uses its vectors.

#include "tests/bench/peers/loops.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "tuner/base/parallel.hpp"

namespace ktune {
namespace {

class HostMemory : public Memory {
public:
    explicit HostMemory(const Workload& workload) : workload_(workload) {
        for (const auto& buffer : workload.plan.buffers) buffers_.emplace_back(buffer.size_bytes());
    }

    void write(std::size_t place, std::span<const std::byte> content) override {
        std::ranges::copy(content, buffers_[place].begin());
    }
    void read(std::size_t place, std::span<std::byte> content) override {
        std::ranges::copy(buffers_[place], content.begin());
    }
    void finish() override {}

    template <class Item>
    Item* buffer(const std::string& name) {
        return reinterpret_cast<Item*>(buffers_[workload_.place(name)].data());
    }

private:
    const Workload& workload_;
    std::vector<Bytes> buffers_;
};

template <class Item>
Item sum_in_threads(std::size_t n, const auto& term) {
    std::atomic<Item> total = 0;
    split_among_cores(n, [&](std::size_t begin, std::size_t end) {
        Item sum = 0;
        for (std::size_t i = begin; i < end; ++i) sum += term(i);
        total += sum;
    });
    return total;
}

constexpr std::ptrdiff_t reach = 10;

template <class Item>
void convolve_in_threads(Item* y, const Item* x, const Item* weights, std::ptrdiff_t n) {
    const auto at_end = [&](std::ptrdiff_t i) {
        y[i] = 0;
        for (std::ptrdiff_t k = 0; k <= 2 * reach; ++k) {
            y[i] += weights[k] * x[std::clamp<std::ptrdiff_t>(i + reach - k, 0, n - 1)];
        }
    };
    for (std::ptrdiff_t i = 0; i < std::min(reach, n); ++i) {
        at_end(i);
        at_end(n - 1 - i);
    }
    if (n <= 2 * reach) return;
    split_among_cores(n - 2 * reach, [=](std::ptrdiff_t begin, std::ptrdiff_t end) {
        std::array<Item, 2 * reach + 1> held{};  // Which no store to y can change.
        std::copy_n(weights, held.size(), held.begin());
        for (auto i = begin + reach; i < end + reach; ++i) {
            Item sum = 0;
#pragma GCC unroll 21
            for (std::ptrdiff_t k = 0; k <= 2 * reach; ++k) sum += held[k] * x[i + reach - k];
            y[i] = sum;
        }
    });
}

template <class Item>
std::function<void()> loop_of(const Workload& workload, HostMemory& memory) {
    const auto at = [&](const char* name) { return memory.buffer<Item>(name); };
    const auto n = workload.size("n");
    const Item* const x = at("x");
    if (workload.kernel == "reduce") {
        return [=, result = at("result")] {
            *result = sum_in_threads<Item>(n, [x](std::size_t i) { return x[i]; });
        };
    }
    Item* const y = at("y");
    if (workload.kernel == "dot") {
        return [=, result = at("result")] {
            *result = sum_in_threads<Item>(n, [x, y](std::size_t i) { return x[i] * y[i]; });
        };
    }
    if (workload.kernel == "stencil") {
        return [=, weights = at("weights")] {
            convolve_in_threads(y, x, weights, static_cast<std::ptrdiff_t>(n));
        };
    }
    return [=] {
        split_among_cores(n, [=](std::size_t begin, std::size_t end) {
            std::copy(x + begin, x + end, y + begin);
        });
    };
}

}  // namespace

std::vector<Contender> loop_contenders(const Workload& workload) {
    const auto& kernel = workload.kernel;
    const bool sums = kernel == "dot" || (kernel == "reduce" && workload.choice("op") == "sum");
    if (!sums && kernel != "copy" && kernel != "stencil") return {};
    const auto dtype = workload.choice("dtype");
    if (dtype != "float" && dtype != "double") return {};
    const auto memory = std::make_shared<HostMemory>(workload);
    const auto loop =
        dtype == "float" ? loop_of<float>(workload, *memory) : loop_of<double>(workload, *memory);
    return {{"C++ threads", memory.get(), [memory, loop] { loop(); }}};
}

}  // namespace ktune
