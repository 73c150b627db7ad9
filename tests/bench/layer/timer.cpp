// An OpenCL layer that prints the device time of a program's kernels as it ends. It measures
// `ktune exec` from outside, and shares no code with it. The program must launch from one thread.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace {

const cl_icd_dispatch* below = nullptr;
cl_icd_dispatch hooks{};
std::map<std::string, std::vector<cl_event>> events;

void print_times() {
    for (const auto& [kernel, launches] : events) {
        cl_ulong total_ns = 0;
        for (auto* event : launches) {
            cl_ulong start = 0;
            cl_ulong end = 0;
            below->clWaitForEvents(1, &event);
            below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start,
                                           nullptr);
            below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end,
                                           nullptr);
            total_ns += end - start;
        }
        std::fprintf(stderr, "kernel_ns %s %lu\n", kernel.c_str(), total_ns);
    }
}

cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
               const size_t* global, const size_t* local, cl_uint wait_count, const cl_event* waits,
               cl_event* theirs) {
    cl_event event = nullptr;
    const auto status = below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                      local, wait_count, waits, &event);
    if (status != CL_SUCCESS) return status;
    // Registered this late, it runs before the driver shuts down.
    if (events.empty()) std::atexit(print_times);
    std::string name(256, '\0');
    below->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    events[name].push_back(event);
    if (theirs != nullptr) below->clRetainEvent(*theirs = event);
    return status;
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties properties, cl_int* status) {
    return below->clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE,
                                       status);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                size_t /*param_value_size*/,
                                                                void* param_value,
                                                                size_t* /*param_value_size_ret*/) {
    if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(
    cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret) {
    below = target_dispatch;
    hooks.clEnqueueNDRangeKernel = enqueue;
    hooks.clCreateCommandQueue = create_queue;
    hooks.clCreateCommandQueueWithProperties = [](cl_context context, cl_device_id device,
                                                  const cl_queue_properties*, cl_int* status) {
        return create_queue(context, device, 0, status);
    };
    *num_entries_ret = std::min<cl_uint>(num_entries, sizeof hooks / sizeof(void*));
    *layer_dispatch_ret = &hooks;
    return CL_SUCCESS;
}
