// The host's time for a launch through ktune::cuda::Kernel, beside a bare cuLaunchKernel.
//
// usage: bench_cuda_launch tests/bench/cuda/empty.toml

#include <cuda.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "ktune_cuda.hpp"
#include "tuner/base/median.hpp"

namespace {

constexpr const char* empty_ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry empty(.param .u64 y, .param .u64 x, .param .f32 alpha) { ret; }
)";

/// So few that the driver's queue never fills.
constexpr int launches = 200;
constexpr int rounds = 201;

void require(CUresult result) {
    if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

void compare(const char* spec) {
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    std::array<float*, 2> buffers{};
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxSetCurrent(context));
    require(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    require(cuModuleLoadData(&module, empty_ptx));
    require(cuModuleGetFunction(&function, module, "empty"));
    for (auto& buffer : buffers) require(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(&buffer), 128));
    ktune::cuda::Kernel kernel(stream, spec);

    float alpha = 2;
    std::array<void*, 3> arguments{&buffers[0], &buffers[1], &alpha};
    const std::vector<std::pair<const char*, std::function<void(int)>>> ways{
        {"bare cuLaunchKernel",
         [&](int) {
             require(
                 cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments.data(), nullptr));
         }},
        {"the same three arguments passed",
         [&](int) {
             kernel({{"y", buffers[0]}, {"x", buffers[1]}, {"alpha", alpha}});
         }},
        {"no arguments passed", [&](int) { kernel(); }},
        {"all three changed",
         [&](int i) {
             kernel({{"y", buffers[i % 2]}, {"x", buffers[1 - i % 2]}, {"alpha", i}});
         }},
    };
    std::vector<std::vector<double>> times_us(ways.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t way = 0; way < ways.size(); ++way) {
            const auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < launches; ++i) ways[way].second(i);
            const std::chrono::duration<double, std::micro> took =
                std::chrono::steady_clock::now() - start;
            times_us[way].push_back(took.count() / launches);
            require(cuStreamSynchronize(stream));
        }
    }
    for (std::size_t way = 0; way < ways.size(); ++way)
        std::printf("| %s | %.2f us |\n", ways[way].first, ktune::median(times_us[way]));
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) throw std::runtime_error("usage: bench_cuda_launch empty.toml");
    compare(argv[1]);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
