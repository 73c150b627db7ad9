// Filters an image of ones with the tuned convolution. From this folder:
//
//     nvcc main.cu $(pkg-config --cflags --libs ktune-cuda) && ./a.out

#include <cstdio>
#include <vector>

#include <ktune_cuda.hpp>

float* on_device(const std::vector<float>& values) {
    float* memory = nullptr;
    cudaMalloc(&memory, values.size() * sizeof(float));
    cudaMemcpy(memory, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
    return memory;
}

int main() {
    const int side = 4096;
    float* image = on_device(std::vector<float>((side + 14) * (side + 14), 1));
    float* filter = on_device(std::vector<float>(15 * 15, 2));
    float* filtered = on_device(std::vector<float>(side * side));
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);

    ktune::cuda::Kernel convolve(stream, "convolution.toml", {{"width", side}, {"height", side}});
    convolve({{"filtered", filtered}, {"image", image}, {"filter", filter}});

    float last = 0;
    cudaMemcpy(&last, filtered + side * side - 1, sizeof last, cudaMemcpyDeviceToHost);
    std::printf("the %s Config gives %g\n", convolve.source().c_str(), last);
}
