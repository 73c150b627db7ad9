#include "kernels/host_code.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace ktune {

void split_among_cores(std::size_t count,
                       const std::function<void(std::size_t begin, std::size_t end)>& work) {
    constexpr std::size_t least_share = std::size_t{1} << 18;
    const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
    const std::size_t share = std::max(least_share, count / cores + 1);
    std::vector<std::jthread> threads;
    for (std::size_t begin = share; begin < count; begin += share) {
        threads.emplace_back(work, begin, std::min(count, begin + share));
    }
    work(0, std::min(count, share));
}

}  // namespace ktune
