#pragma once

#include <cstddef>
#include <string_view>

#include "tuner/cuda/imported.hpp"

namespace ktune {

/// The functions of libcuda.so.1 that ktune uses, so that it builds without the toolkit. Every
/// handle and device address is a `void*`. A plain name may be that of an older ABI, hence `_v2`.
struct CudaDriver {
    using Size = std::size_t;

    void* library;

    Imported<unsigned> init{library, "cuInit"};
    Imported<int*> version{library, "cuDriverGetVersion"};
    Imported<int, const char**> error_name{library, "cuGetErrorName"};

    Imported<int*> device_count{library, "cuDeviceGetCount"};
    Imported<int*, int> device_at{library, "cuDeviceGet"};
    Imported<char*, int, int> device_name{library, "cuDeviceGetName"};
    Imported<int*, int, int> device_attribute{library, "cuDeviceGetAttribute"};
    Imported<Size*, int> device_memory{library, "cuDeviceTotalMem_v2"};

    Imported<void**, int> retain_context{library, "cuDevicePrimaryCtxRetain"};
    Imported<void**> current_context{library, "cuCtxGetCurrent"};
    Imported<void*> set_context{library, "cuCtxSetCurrent"};
    Imported<int*> context_device{library, "cuCtxGetDevice"};

    Imported<void**, unsigned> create_stream{library, "cuStreamCreate"};
    Imported<void*> destroy_stream{library, "cuStreamDestroy_v2"};
    Imported<void*> finish_stream{library, "cuStreamSynchronize"};
    Imported<void*, void**> stream_context{library, "cuStreamGetCtx"};

    Imported<void**, Size> allocate{library, "cuMemAlloc_v2"};
    Imported<void*> free{library, "cuMemFree_v2"};
    Imported<unsigned, int*, void**, void*> pointer_attributes{library, "cuPointerGetAttributes"};
    Imported<void*, const void*, Size, void*> write{library, "cuMemcpyHtoDAsync_v2"};
    Imported<void*, void*, Size, void*> read{library, "cuMemcpyDtoHAsync_v2"};
    Imported<void*, void*, Size, void*> copy{library, "cuMemcpyDtoDAsync_v2"};
    Imported<void*, unsigned char, Size, void*> fill_8{library, "cuMemsetD8Async"};
    Imported<void*, unsigned short, Size, void*> fill_16{library, "cuMemsetD16Async"};
    Imported<void*, unsigned, Size, void*> fill_32{library, "cuMemsetD32Async"};

    Imported<void**, const void*> load_module{library, "cuModuleLoadData"};
    Imported<void*> unload_module{library, "cuModuleUnload"};
    Imported<void**, void*, const char*> module_function{library, "cuModuleGetFunction"};
    Imported<void**, Size*, void*, const char*> module_variable{library, "cuModuleGetGlobal_v2"};
    Imported<int*, int, void*> function_attribute{library, "cuFuncGetAttribute"};
    Imported<void*, int, int> set_function_attribute{library, "cuFuncSetAttribute"};
    Imported<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
             void**, void**>
        launch{library, "cuLaunchKernel"};

    Imported<void**, unsigned> create_event{library, "cuEventCreate"};
    Imported<void*> destroy_event{library, "cuEventDestroy_v2"};
    Imported<void*, void*> record_event{library, "cuEventRecord"};
    Imported<float*, void*, void*> elapsed_ms{library, "cuEventElapsedTime"};

    Imported<void*, int> begin_capture{library, "cuStreamBeginCapture_v2"};
    Imported<void*, void**> end_capture{library, "cuStreamEndCapture"};
    Imported<void*> destroy_graph{library, "cuGraphDestroy"};
    Imported<void**, void*, unsigned long long> instantiate{library, "cuGraphInstantiateWithFlags"};
    Imported<void*> destroy_instance{library, "cuGraphExecDestroy"};
    Imported<void*, void*> upload_instance{library, "cuGraphUpload"};
    Imported<void*, void*> launch_instance{library, "cuGraphLaunch"};
};

/// Loads and starts the driver at the first call. Throws Error (`no_devices`), which says why not.
[[nodiscard]] const CudaDriver& cuda_driver();

/// Throws Error: `ACTION failed: CUDA_ERROR_ILLEGAL_ADDRESS (700)`.
[[noreturn]] void fail_cuda(int code, std::string_view action);

inline void require_cuda(int code, std::string_view action) {
    if (code != 0) fail_cuda(code, action);
}

/// Calls a function that gives a new object through its first parameter.
template <class Create, class... Arguments>
[[nodiscard]] CudaHandle create_cuda(std::string_view action, const Imported<void*>& release,
                                     const Create& create, Arguments... arguments) {
    void* object = nullptr;
    require_cuda(create(&object, arguments...), action);
    return {object, release.function};
}

/// At least one byte, in the current context. `name` is for the message of a failure.
[[nodiscard]] CudaHandle allocate_cuda(std::size_t size_bytes, std::string_view name);

/// The context that CUDA's runtime uses for a device too. It is kept until the process ends.
[[nodiscard]] void* primary_context(int device);

}  // namespace ktune
