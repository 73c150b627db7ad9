// Tunes convolution.cl as a hand-written loop does: build a Config, run it three times, compare it
// with the first, next. Each line of the input is GROUP_X GROUP_Y TILE_X TILE_Y STAGED, and each
// line of the output is the seconds that its build and its whole turn took.
//
// usage: bench_serial_convolution SOURCE_FILE DEVICE_ROW N TAPS MOST_SECONDS

#include <fmt/core.h>

#include <array>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "tuner/base/clock.hpp"
#include "tuner/base/file.hpp"
#include "tuner/opencl/backend.hpp"
#include "tuner/opencl/devices.hpp"

namespace ktune {
namespace {

using tuning::Clock;
using tuning::seconds_since;

/// Small integers, so that every order of adding gives the same sums.
std::unique_ptr<DeviceMemory> filled(OpenClBackend& backend, std::size_t count) {
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % 11);
    auto memory = backend.allocate(count * sizeof(float), "an input");
    memory->write(0, std::as_bytes(std::span(values)));
    return memory;
}

void sweep(const std::string& source, cl_device_id device, std::size_t n, std::size_t taps,
           double most_s) {
    OpenClBackend backend(device);
    const auto x = filled(backend, (n + taps - 1) * (n + taps - 1));
    const auto weights = filled(backend, taps * taps);
    const auto y = backend.allocate(n * n * sizeof(float), "y");
    const std::array buffers{handle_of(*y), handle_of(*x), handle_of(*weights)};
    const auto side = static_cast<cl_int>(n);
    std::vector<float> expected;
    std::vector<float> got(n * n);

    std::array<std::size_t, 2> group{};
    std::array<std::size_t, 2> tile{};
    int staged = 0;
    const auto start = Clock::now();
    while (seconds_since(start) < most_s &&
           std::cin >> group[0] >> group[1] >> tile[0] >> tile[1] >> staged) {
        const auto begun = Clock::now();
        const auto options = fmt::format(
            "-D group_x={} -D group_y={} -D tile_x={} -D tile_y={} -D staged={} -D taps={}",
            group[0], group[1], tile[0], tile[1], staged, taps);
        const auto program = build_program(backend.context(), device, {source, options}, {});
        const double build_s = seconds_since(begun);

        const auto kernel =
            create_handle("finding it", clCreateKernel, program.get(), "convolution");
        for (cl_uint i = 0; i < buffers.size(); ++i) {
            clSetKernelArg(kernel.get(), i, sizeof(void*), &buffers[i]);
        }
        clSetKernelArg(kernel.get(), 3, sizeof side, &side);
        std::array<std::size_t, 2> global{};
        for (const std::size_t d : {0, 1}) {
            global[d] = (n + group[d] * tile[d] - 1) / (group[d] * tile[d]) * group[d];
        }
        y->fill(n * n * sizeof(float), 0, sizeof(float));
        for (int run = 0; run < 3; ++run) {
            require_success(
                clEnqueueNDRangeKernel(backend.queue(), kernel.get(), 2, nullptr, global.data(),
                                       group.data(), 0, nullptr, nullptr),
                "launching");
            backend.finish();
        }
        y->read(0, std::as_writable_bytes(std::span(got)));
        if (expected.empty()) expected = got;
        if (got != expected) throw Error(options + " is wrong");
        fmt::print("{:.4f} {:.4f}\n", build_s, seconds_since(begun));
    }
}

}  // namespace
}  // namespace ktune

int main(int argc, char** argv) {
    try {
        if (argc != 6) {
            throw ktune::Error(
                "usage: bench_serial_convolution SOURCE_FILE DEVICE_ROW N TAPS MOST_SECONDS");
        }
        ktune::sweep(ktune::read_regular_file(argv[1], 1 << 20),
                     ktune::all_devices().at(std::stoul(argv[2])), std::stoul(argv[3]),
                     std::stoul(argv[4]), std::stod(argv[5]));
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
