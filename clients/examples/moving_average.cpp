// The 21-day moving average of N prices in a Boost.Compute vector, by the tuned `moving_average`.

#include <boost/compute/container/vector.hpp>
#include <cmath>
#include <iostream>
#include <ktune_kernel.hpp>
#include <numeric>

namespace compute = boost::compute;

int main(int argc, char** argv) try {
    const std::size_t n = argc > 1 ? std::stoull(argv[1]) : 1024;
    const std::size_t window = 21;
    std::vector<float> prices(n);
    for (std::size_t day = 0; day < n; ++day) prices[day] = 100 + 20 * std::sin(day / 50.0);

    auto& queue = compute::system::default_queue();
    const compute::vector<float> x(prices.begin(), prices.end(), queue);
    const compute::vector<float> y(n, queue.get_context());

    ktune::Kernel average(queue, "moving_average", {{"n", n}, {"window", window}});
    average({{"x", x}, {"y", y}});

    std::vector<float> averages(n);
    compute::copy(y.begin(), y.end(), averages.begin(), queue);
    bool right = true;
    for (std::size_t day = 0; day < n; ++day) {
        const auto days = std::min(window, day + 1);
        const auto end = prices.begin() + day + 1;
        right &= std::abs(averages[day] - std::accumulate(end - days, end, 0.0) / days) < 0.01;
    }
    std::cout << "the last average is " << averages.back() << " (" << average.source() << ", "
              << (right ? "right" : "WRONG") << ")\n";
    return right ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
