// An OpenCL layer that makes the real driver look like another. It is loaded through
// OPENCL_LAYERS, and each of these variables changes one thing:
//
//   MOCK_PLATFORM, MOCK_VENDOR, MOCK_NAME, MOCK_DRIVER, MOCK_BOARD   the driver's strings
//   MOCK_EXTENSIONS    the list of the device's extensions
//   MOCK_GPU           the device is a GPU
//   MOCK_NO_IMAGES     it has no images
//   MOCK_UNITS         its number of compute units
//   MOCK_MAJOR         NVIDIA's compute capability, before the point
//   MOCK_BUS           its PCI bus
//   MOCK_KERNEL_GROUP  no kernel takes a larger group, though the device's limit stays
//   MOCK_TIMER         stuck: constants; slow: microseconds for nanoseconds;
//                      instant: each command ends as it starts; absent: the query fails

#include <CL/cl_ext.h>
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

cl_icd_dispatch real;
cl_icd_dispatch mocked;

cl_int give(const void* value, std::size_t size, std::size_t room, void* out, std::size_t* told) {
    if (out != nullptr && room < size) return CL_INVALID_VALUE;
    if (out != nullptr) std::memcpy(out, value, size);
    if (told != nullptr) *told = size;
    return CL_SUCCESS;
}

const char* mock_text(cl_uint name) {
    switch (name) {
        case CL_PLATFORM_NAME:
            return std::getenv("MOCK_PLATFORM");
        case CL_DEVICE_VENDOR:
            return std::getenv("MOCK_VENDOR");
        case CL_DEVICE_NAME:
            return std::getenv("MOCK_NAME");
        case CL_DRIVER_VERSION:
            return std::getenv("MOCK_DRIVER");
        case CL_DEVICE_EXTENSIONS:
            return std::getenv("MOCK_EXTENSIONS");
        case CL_DEVICE_BOARD_NAME_AMD:
            return std::getenv("MOCK_BOARD");
        default:
            return nullptr;
    }
}

cl_int platform_info(cl_platform_id platform, cl_platform_info name, std::size_t room, void* out,
                     std::size_t* told) {
    if (const char* text = mock_text(name))
        return give(text, std::strlen(text) + 1, room, out, told);
    return real.clGetPlatformInfo(platform, name, room, out, told);
}

cl_int device_info(cl_device_id device, cl_device_info name, std::size_t room, void* out,
                   std::size_t* told) {
    if (const char* text = mock_text(name))
        return give(text, std::strlen(text) + 1, room, out, told);
    if (name == CL_DEVICE_TYPE && std::getenv("MOCK_GPU") != nullptr) {
        const cl_device_type type = CL_DEVICE_TYPE_GPU;
        return give(&type, sizeof type, room, out, told);
    }
    if (name == CL_DEVICE_IMAGE_SUPPORT && std::getenv("MOCK_NO_IMAGES") != nullptr) {
        const cl_bool supported = CL_FALSE;
        return give(&supported, sizeof supported, room, out, told);
    }
    if (const char* text = std::getenv("MOCK_UNITS");
        text != nullptr && name == CL_DEVICE_MAX_COMPUTE_UNITS) {
        const cl_uint units = std::strtoul(text, nullptr, 10);
        return give(&units, sizeof units, room, out, told);
    }
    if (const char* text = std::getenv("MOCK_MAJOR");
        text != nullptr && name == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) {
        const cl_uint major = std::strtoul(text, nullptr, 10);
        return give(&major, sizeof major, room, out, told);
    }
    if (const char* text = std::getenv("MOCK_BUS");
        text != nullptr && name == CL_DEVICE_PCI_BUS_INFO_KHR) {
        const cl_device_pci_bus_info_khr place{
            0, static_cast<cl_uint>(std::strtoul(text, nullptr, 10)), 0, 0};
        return give(&place, sizeof place, room, out, told);
    }
    return real.clGetDeviceInfo(device, name, room, out, told);
}

std::size_t kernel_group_limit() {
    return std::strtoull(std::getenv("MOCK_KERNEL_GROUP"), nullptr, 10);
}

cl_int kernel_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                   std::size_t room, void* out, std::size_t* told) {
    const auto limit = kernel_group_limit();
    if (name == CL_KERNEL_WORK_GROUP_SIZE) return give(&limit, sizeof limit, room, out, told);
    return real.clGetKernelWorkGroupInfo(kernel, device, name, room, out, told);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
              const std::size_t* offset, const std::size_t* global, const std::size_t* local,
              cl_uint count, const cl_event* after, cl_event* done) {
    std::size_t items = 1;
    for (cl_uint i = 0; local != nullptr && i < dimensions; ++i) items *= local[i];
    if (items > kernel_group_limit()) return CL_INVALID_WORK_GROUP_SIZE;
    return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                       after, done);
}

cl_int event_time(cl_event event, cl_profiling_info name, std::size_t room, void* out,
                  std::size_t* told) {
    const std::string_view fault = std::getenv("MOCK_TIMER");
    if (fault == "absent") return CL_PROFILING_INFO_NOT_AVAILABLE;
    cl_ulong time_ns = 0;
    const cl_profiling_info asked = fault == "instant" ? CL_PROFILING_COMMAND_START : name;
    const auto code = real.clGetEventProfilingInfo(event, asked, sizeof time_ns, &time_ns, nullptr);
    if (code != CL_SUCCESS) return code;
    if (fault == "slow") time_ns /= 1000;
    if (fault == "stuck") time_ns = name - CL_PROFILING_COMMAND_QUEUED;
    return give(&time_ns, sizeof time_ns, room, out, told);
}

}  // namespace

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                     std::size_t param_value_size,
                                                     void* param_value,
                                                     std::size_t* param_value_size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    return give(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint num_entries,
                                                  const cl_icd_dispatch* target_dispatch,
                                                  cl_uint* num_entries_ret,
                                                  const cl_icd_dispatch** layer_dispatch_ret) {
    *num_entries_ret = std::min<cl_uint>(num_entries, sizeof real / sizeof(void*));
    std::memcpy(&real, target_dispatch, *num_entries_ret * sizeof(void*));
    mocked = real;
    mocked.clGetPlatformInfo = platform_info;
    mocked.clGetDeviceInfo = device_info;
    if (std::getenv("MOCK_KERNEL_GROUP") != nullptr) {
        mocked.clGetKernelWorkGroupInfo = kernel_info;
        mocked.clEnqueueNDRangeKernel = launch;
    }
    if (std::getenv("MOCK_TIMER") != nullptr) mocked.clGetEventProfilingInfo = event_time;
    *layer_dispatch_ret = &mocked;
    return CL_SUCCESS;
}
