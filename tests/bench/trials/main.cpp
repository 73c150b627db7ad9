// Tunes sum.cl as a hand-written loop does: build a Config, run it three times, check, next.
//
// usage: bench_serial_loop SOURCE_FILE DEVICE_ROW

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <span>

#include "tuner/base/file.hpp"
#include "tuner/opencl/backend.hpp"
#include "tuner/opencl/devices.hpp"

namespace ktune {
namespace {

constexpr cl_int size = 1 << 20;

double best_of_three_us(OpenClBackend& backend, cl_kernel kernel, DeviceMemory& result,
                        std::size_t tpb, std::size_t vpt) {
    const std::size_t global = (size + tpb * vpt - 1) / (tpb * vpt) * tpb;
    std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
    for (int run = 0; run < 3; ++run) {
        const auto start = std::chrono::steady_clock::now();
        result.fill(sizeof(cl_int), 0, sizeof(cl_int));
        require_success(clEnqueueNDRangeKernel(backend.queue(), kernel, 1, nullptr, &global, &tpb,
                                               0, nullptr, nullptr),
                        "launching");
        backend.finish();
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    return best.count();
}

void sweep(const std::string& source, cl_device_id device) {
    OpenClBackend backend(device);
    std::vector<cl_int> values(size);
    for (cl_int i = 0; i < size; ++i) values[i] = i % 7 + 1;
    const cl_int expected = std::accumulate(values.begin(), values.end(), 0);
    const auto x = backend.allocate(size * sizeof(cl_int), "x");
    const auto result = backend.allocate(sizeof(cl_int), "result");
    x->write(0, std::as_bytes(std::span(values)));

    for (std::size_t tpb = 4; tpb <= 1024; tpb *= 2) {
        for (std::size_t vpt = 1; vpt <= 16; ++vpt) {
            const auto program =
                build_program(backend.context(), device,
                              {source, fmt::format("-D tpb={} -D vpt={}", tpb, vpt)}, {});
            const auto kernel = create_handle("finding sum", clCreateKernel, program.get(), "sum");
            const std::array buffers{handle_of(*result), handle_of(*x)};
            clSetKernelArg(kernel.get(), 0, sizeof(void*), &buffers[0]);
            clSetKernelArg(kernel.get(), 1, sizeof(void*), &buffers[1]);
            clSetKernelArg(kernel.get(), 2, sizeof size, &size);
            const double time_us = best_of_three_us(backend, kernel.get(), *result, tpb, vpt);
            cl_int got = 0;
            result->read(0, std::as_writable_bytes(std::span(&got, 1)));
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
