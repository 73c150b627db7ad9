#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace ktune {

/// Calls `work` on ranges that together make 0 to `count`, on all cores if each then gets at least
/// `least_share`. Passes on what `work` throws.
inline void split_among_cores(std::size_t count,
                              const std::function<void(std::size_t begin, std::size_t end)>& work,
                              std::size_t least_share = 1 << 18) {
    const auto shares = std::clamp<std::size_t>(count / least_share, 1,
                                                std::max(std::thread::hardware_concurrency(), 1U));
    std::vector<std::future<void>> others;
    for (std::size_t share = 1; share < shares; ++share) {
        others.push_back(std::async(std::launch::async, work, count * share / shares,
                                    count * (share + 1) / shares));
    }
    work(0, count / shares);
    for (auto& other : others) other.get();
}

/// The same, with a call of `step` for each index.
inline void each_on_cores(std::size_t count, const auto& step, std::size_t least_share) {
    const auto work = [&](std::size_t begin, std::size_t end) {
        for (auto i = begin; i < end; ++i) step(i);
    };
    split_among_cores(count, work, least_share);
}

}  // namespace ktune
