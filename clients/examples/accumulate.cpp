// Boost.Compute's own `accumulate`, with the params that ktune has stored for this device.
//
//     example_accumulate TRIALS    tunes them first, which needs a daemon
//     example_accumulate           only asks for them

#include <boost/compute/algorithm/accumulate.hpp>
#include <iostream>
#include <ktune_boost_compute.hpp>
#include <numeric>

namespace compute = boost::compute;

int main(int argc, char** argv) try {
    auto& queue = compute::system::default_queue();
    std::vector<int> values(1000003);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(i % 7);

    if (argc > 1) {
        ktune::StudyOptions options;
        options.budget = std::stoi(argv[1]);
        const auto best = ktune::tune_boost_reduce<int>(queue, values.size(), options);
        std::cout << "tpb=" << best.value("tpb", 0) << " vpt=" << best.value("vpt", 0) << " takes "
                  << best.time_us() << " us\n";
    }
    std::cout << "tuned algorithms: " << ktune::fill_parameter_cache(queue.get_device()) << '\n';

    const compute::vector<int> x(values.begin(), values.end(), queue);
    const int sum = compute::accumulate(x.begin(), x.end(), 0, queue);
    const bool right = sum == std::accumulate(values.begin(), values.end(), 0);
    std::cout << "sum = " << sum << (right ? " (right)\n" : " (WRONG)\n");
    return right ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
