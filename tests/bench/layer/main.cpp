// Prints the host's time for one clEnqueueNDRangeKernel in nanoseconds: the median over batches.

#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

int main() {
    constexpr std::size_t items = 256;
    constexpr int launches = 100;
    const cl::Program program("kernel void count(global int* y) { y[get_global_id(0)] += 1; }",
                              true);
    cl::Kernel kernel(program, "count");
    std::vector<int> zeros(items);
    const cl::Buffer y(zeros.begin(), zeros.end(), false);
    kernel.setArg(0, y);
    const auto queue = cl::CommandQueue::getDefault();

    std::vector<double> times_ns(501);
    for (auto& time_ns : times_ns) {
        const auto start = std::chrono::steady_clock::now();
        for (int launch = 0; launch < launches; ++launch) {
            queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, items / 2);
        }
        const std::chrono::duration<double, std::nano> taken =
            std::chrono::steady_clock::now() - start;
        time_ns = taken.count() / launches;
        queue.finish();
    }
    std::ranges::sort(times_ns);
    std::printf("%.0f\n", times_ns[times_ns.size() / 2]);
}
