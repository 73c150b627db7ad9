// Tunes sum.cl as a hand-written loop does: build a Config, run it three times, check, next.
//
// usage: bench_serial_loop SOURCE_FILE DEVICE_ROW

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <span>

#include "tuner/base/file.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/trial/memory.hpp"

namespace ktune {
namespace {

constexpr cl_int size = 1 << 20;

double best_of_three_us(const Context& context, cl_kernel kernel, cl_mem result, std::size_t tpb,
                        std::size_t vpt) {
    const std::size_t global = (size + tpb * vpt - 1) / (tpb * vpt) * tpb;
    std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
    for (int run = 0; run < 3; ++run) {
        const auto start = std::chrono::steady_clock::now();
        fill_memory(context, result, sizeof(cl_int), 0, sizeof(cl_int));
        require_success(clEnqueueNDRangeKernel(context.queue(), kernel, 1, nullptr, &global, &tpb,
                                               0, nullptr, nullptr),
                        "launching");
        context.finish();
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    return best.count();
}

void sweep(const std::string& source, cl_device_id device) {
    const Context context(device);
    std::vector<cl_int> values(size);
    for (cl_int i = 0; i < size; ++i) values[i] = i % 7 + 1;
    const cl_int expected = std::accumulate(values.begin(), values.end(), 0);
    const auto x = context.allocate(size * sizeof(cl_int), "x");
    const auto result = context.allocate(sizeof(cl_int), "result");
    write_memory(context, x.get(), std::as_bytes(std::span(values)));

    for (std::size_t tpb = 4; tpb <= 1024; tpb *= 2) {
        for (std::size_t vpt = 1; vpt <= 16; ++vpt) {
            const auto program = build_program(
                context.get(), device, {source, fmt::format("-D tpb={} -D vpt={}", tpb, vpt)}, {});
            const auto kernel = create_handle("finding sum", clCreateKernel, program.get(), "sum");
            const std::array buffers{result.get(), x.get()};
            clSetKernelArg(kernel.get(), 0, sizeof(void*), &buffers[0]);
            clSetKernelArg(kernel.get(), 1, sizeof(void*), &buffers[1]);
            clSetKernelArg(kernel.get(), 2, sizeof size, &size);
            const double time_us = best_of_three_us(context, kernel.get(), result.get(), tpb, vpt);
            cl_int got = 0;
            read_memory(context, result.get(), std::as_writable_bytes(std::span(&got, 1)));
            if (got != expected) throw Error(fmt::format("tpb={} vpt={} is wrong", tpb, vpt));
            fmt::print("{} {} {:.1f}\n", tpb, vpt, time_us);
        }
    }
}

}  // namespace
}  // namespace ktune

int main(int argc, char** argv) {
    try {
        if (argc != 3) throw ktune::Error("usage: bench_serial_loop SOURCE_FILE DEVICE_ROW");
        ktune::sweep(ktune::read_regular_file(argv[1], 1 << 20),
                     ktune::all_devices().at(std::stoul(argv[2])));
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
