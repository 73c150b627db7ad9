#include "tuner/opencl/devices.hpp"

#include <fmt/core.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <iterator>
#include <sstream>

#include <CL/cl_ext.h>
#include "tuner/base/text.hpp"
#include "tuner/opencl/handle.hpp"

namespace ktune {
namespace {

std::string board_of(const cl::Device& device) {
    std::string board;
    device.getInfo(CL_DEVICE_BOARD_NAME_AMD, &board);  // Other drivers refuse the query.
    return without_padding(board);
}

std::string pci_address_of(cl_device_id id) {
    cl_device_pci_bus_info_khr bus{};
    if (clGetDeviceInfo(id, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof bus, &bus, nullptr) != CL_SUCCESS) {
        return {};
    }
    return fmt::format("{:08x}:{:02x}:{:02x}.{:x}", bus.pci_domain, bus.pci_bus, bus.pci_device,
                       bus.pci_function);
}

/// Such as `sm_90`, as a CUDA device has it. Only NVIDIA's own driver tells.
std::string architecture_of(const cl::Device& device) {
    cl_uint major = 0;
    cl_uint minor = 0;
    device.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, &major);
    device.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, &minor);
    return fmt::format("sm_{}{}", major, minor);
}

std::string device_type_word(cl_device_type type) {
    if ((type & CL_DEVICE_TYPE_GPU) != 0) return "gpu";
    return (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : "accelerator";
}

}  // namespace

std::vector<cl_device_id> all_devices() {
    // Both queries fail, rather than give an empty list, when there is nothing to list.
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl_device_id> ids;
    for (const auto& platform : platforms) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        for (const auto& device : devices) ids.push_back(device());
    }
    return ids;
}

Device describe_device(cl_device_id id) {
    cl_platform_id platform = nullptr;
    require_success(clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(void*), &platform, nullptr),
                    "describing the device");
    const cl::Device source(id, true);
    const auto name = source.getInfo<CL_DEVICE_NAME>();
    Device device;
    device.identity = {
        .platform = without_padding(cl::Platform(platform).getInfo<CL_PLATFORM_NAME>()),
        .vendor = without_padding(source.getInfo<CL_DEVICE_VENDOR>()),
        .name = without_padding(name),
        .compute_units = source.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
        .driver = without_padding(source.getInfo<CL_DRIVER_VERSION>())};
    device.type = device_type_word(source.getInfo<CL_DEVICE_TYPE>());
    device.make = make_of(device.identity);
    device.max_work_group_size = source.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
    auto item_sizes = source.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    item_sizes.resize(device.max_work_item_sizes.size(), 1);
    std::copy(item_sizes.begin(), item_sizes.end(), device.max_work_item_sizes.begin());
    device.local_mem_size = source.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
    device.global_mem_size = source.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
    device.max_alloc_size = source.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
    device.fp64 = source.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0;
    std::istringstream extensions(source.getInfo<CL_DEVICE_EXTENSIONS>());
    device.extensions.assign(std::istream_iterator<std::string>(extensions), {});
    if (device.make == "nvidia") device.extensions.push_back(architecture_of(source));
    device.board = board_of(source);
    device.pci_address = pci_address_of(id);
    if (const auto given = name.substr(0, name.find('\0')); given != device.identity.name) {
        device.padded_name = given;
    }
    device.max_image_sides = {};
    if (source.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_TRUE) {
        device.max_image_sides[0] = std::min(source.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
                                             source.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>());
        device.max_image_sides[1] = std::min({source.getInfo<CL_DEVICE_IMAGE3D_MAX_WIDTH>(),
                                              source.getInfo<CL_DEVICE_IMAGE3D_MAX_HEIGHT>(),
                                              source.getInfo<CL_DEVICE_IMAGE3D_MAX_DEPTH>()});
    }
    return device;
}

cl_device_id find_device(const DeviceIdentity& identity, std::size_t twin) {
    for (auto* id : all_devices()) {
        if (describe_device(id).identity == identity && twin-- == 0) return id;
    }
    throw Error(fmt::format("no OpenCL driver offers \"{}\" with driver version {}; "
                            "`ktune devices` lists what there is",
                            identity.name, identity.driver),
                "no_devices");
}

}  // namespace ktune
