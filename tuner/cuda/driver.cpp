#include "tuner/cuda/driver.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ktune {
namespace {

std::string cuda_error_text(const CudaDriver& driver, int code) {
    const char* name = nullptr;
    driver.error_name(code, &name);
    return fmt::format("{} ({})", name == nullptr ? "a CUDA error" : name, code);
}

CudaDriver start_driver() try {
    // `libcuda.so` may be the toolkit's stub. A driver does not expect to be unloaded.
    void* library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library == nullptr) throw Error(dlerror());
    const CudaDriver driver{library};
    if (const int code = driver.init(0); code != 0)
        throw Error("it starts with " + cuda_error_text(driver, code));
    return driver;
} catch (const Error& error) {
    throw Error(fmt::format("NVIDIA's driver cannot be used: {}", error.what()), "no_devices");
}

}  // namespace

const CudaDriver& cuda_driver() {
    static const CudaDriver driver = start_driver();
    return driver;
}

void fail_cuda(int code, std::string_view action) {
    throw Error(fmt::format("{} failed: {}", action, cuda_error_text(cuda_driver(), code)));
}

CudaHandle allocate_cuda(std::size_t size_bytes, std::string_view name) {
    const auto& driver = cuda_driver();
    return create_cuda(fmt::format("allocating {} bytes for \"{}\"", size_bytes, name), driver.free,
                       driver.allocate, std::max<std::size_t>(size_bytes, 1));
}

void* primary_context(int device) {
    void* context = nullptr;
    require_cuda(cuda_driver().retain_context(&context, device), "opening the device");
    return context;
}

}  // namespace ktune
