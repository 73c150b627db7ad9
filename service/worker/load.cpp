#include "service/worker/load.hpp"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "tuner/opencl/devices.hpp"

namespace ktune::worker {
namespace {

/// Calls a function of NVML, all of which return 0 on success.
template <class... Arguments>
bool call_nvml(void* library, const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    return function != nullptr && function(arguments...) == 0;
}

}  // namespace

std::optional<double> gpu_load(cl_device_id device) {
    cl_device_pci_bus_info_khr bus{};
    if (describe_device(device).make != "nvidia" ||
        clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof bus, &bus, nullptr) !=
            CL_SUCCESS) {
        return {};
    }
    // The driver may share the library, so it is never unloaded.
    auto* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (library == nullptr || !call_nvml(library, "nvmlInit_v2")) return {};

    const auto address = fmt::format("{:08x}:{:02x}:{:02x}.{:x}", bus.pci_domain, bus.pci_bus,
                                     bus.pci_device, bus.pci_function);
    void* card = nullptr;
    struct {
        unsigned kernels_percent;
        unsigned memory_percent;
    } use{};
    const bool told =
        call_nvml(library, "nvmlDeviceGetHandleByPciBusId_v2", address.c_str(), &card) &&
        call_nvml(library, "nvmlDeviceGetUtilizationRates", card, &use);
    call_nvml(library, "nvmlShutdown");
    return told ? std::optional(use.kernels_percent / 100.0) : std::nullopt;
}

}  // namespace ktune::worker
