// Sums N floats with the tuned `reduce`, on a queue of the Khronos C++ bindings.

#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <iostream>
#include <ktune_kernel.hpp>
#include <numeric>

int main(int argc, char** argv) try {
    const std::size_t n = argc > 1 ? std::stoull(argv[1]) : 1000000;
    std::vector<float> values(n);
    for (std::size_t i = 0; i < n; ++i) values[i] = static_cast<float>(i % 7) - 3;

    const auto queue = cl::CommandQueue::getDefault();
    const cl::Buffer x(queue, values.begin(), values.end(), true);
    const cl::Buffer result(CL_MEM_READ_WRITE, sizeof(float));

    ktune::Kernel reduce(queue, "reduce", {{"n", n}, {"dtype", "float"}});
    reduce({{"x", x}, {"result", result}});

    float sum = 0;
    queue.enqueueReadBuffer(result, CL_TRUE, 0, sizeof sum, &sum);
    const bool right = sum == std::accumulate(values.begin(), values.end(), 0.0);
    for (const auto& [param, value] : reduce.config()) std::cout << param << '=' << value << ' ';
    std::cout << '(' << reduce.source() << ")\nsum = " << sum
              << (right ? " (right)\n" : " (WRONG)\n");
    return right ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
