// Runs scale.toml through libktune-cuda, on the real driver or the fake, and prints what it sees as
// lines of NAME: VALUE. It reads x from x.bin, and writes its results beside that. Given a bundle,
// it takes the Spec and the Answers from there.

#include <cuda.h>

#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "ktune_cuda.hpp"

namespace {

constexpr int n = 20'000;
CUstream stream = nullptr;

void require(CUresult result) {
    if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

void upload(float* memory, const std::vector<float>& values) {
    require(cuMemcpyHtoDAsync(reinterpret_cast<CUdeviceptr>(memory), values.data(),
                              4 * values.size(), stream));
    require(cuStreamSynchronize(stream));
}

float* on_device(const std::vector<float>& values) {
    float* memory = nullptr;
    require(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(&memory), 4 * values.size()));
    upload(memory, values);
    return memory;
}

void save(const char* file, const float* memory) {
    std::vector<char> bytes(sizeof(float) * n);
    require(cuMemcpyDtoHAsync(bytes.data(), reinterpret_cast<CUdeviceptr>(memory), bytes.size(),
                              stream));
    require(cuStreamSynchronize(stream));
    std::ofstream(file, std::ios::binary).write(bytes.data(), sizeof(float) * n);
}

template <class Call>
void print_refusal(const char* name, const Call& call) {
    try {
        call();
    } catch (const std::runtime_error& error) {
        std::cout << name << ": " << error.what() << '\n';
    }
}

void look_up(const char* name, int device) {
    const ktune::Client client;
    const ktune::Query query(ktune_prepare_cuda(client.handle(), "scale", "n=20000", device));
    const auto answer = query.get();
    std::cout << name << ": " << (answer.error().empty() ? answer.source() : answer.error())
              << '\n';
}

void launch(const char* bundle) {
    std::vector<float> values(n);
    std::ifstream("x.bin", std::ios::binary)
        .read(reinterpret_cast<char*>(values.data()), sizeof(float) * n);
    float* x = on_device(values);
    float* y = on_device(std::vector<float>(n));
    float* w = on_device({1, 2, 3, 4});

    ktune::cuda::Kernel scale(
        stream, bundle == nullptr ? "scale.toml" : "scale", {{"n", n}},
        bundle == nullptr ? ktune::Client() : ktune::Client::from_bundle(bundle));
    std::cout << "source: " << scale.source() << "\nvpt: " << scale.config().at("vpt") << '\n';
    print_refusal("unset", [&] { scale({{"x", x}, {"w", w}}); });
    print_refusal("short", [&] { scale({{"y", y + 1}}); });
    print_refusal("host", [&] { scale({{"y", values.data()}}); });
    scale({{"y", y}, {"alpha", 2}});
    save("first.bin", y);

    // A thread with no context launches it, with weights that have changed in place.
    upload(w, {4, 3, 2, 1});
    std::thread([&] { scale({{"w", w}}); }).join();
    save("second.bin", y);

    // A graph holds a launch for a Problem of half the size, and so leaves the other half of y.
    scale.refresh({{"n", n / 2}});
    if (bundle != nullptr) std::cout << "halved: " << scale.source() << '\n';
    CUgraph graph = nullptr;
    CUgraphExec instance = nullptr;
    require(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    scale({{"alpha", -1}});
    require(cuStreamEndCapture(stream, &graph));
    require(cuGraphInstantiateWithFlags(&instance, graph, 0));
    require(cuGraphLaunch(instance, stream));
    save("third.bin", y);
}

}  // namespace

int main(int count, char** words) try {
    CUcontext context = nullptr;
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxSetCurrent(context));
    require(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    look_up("current device", KTUNE_DEFAULT_DEVICE);
    look_up("device 99", 99);
    launch(count > 1 ? words[1] : nullptr);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
