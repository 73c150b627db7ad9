#include "service/worker/load.hpp"

#include <dlfcn.h>

namespace ktune::worker {
namespace {

/// Calls a function of NVML, all of which return 0 on success.
template <class... Arguments>
bool call_nvml(void* library, const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    return function != nullptr && function(arguments...) == 0;
}

}  // namespace

std::optional<double> nvidia_load(const std::string& pci_address) {
    // The driver may share the library, so it is never unloaded.
    auto* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (library == nullptr || !call_nvml(library, "nvmlInit_v2")) return {};

    void* card = nullptr;
    struct {
        unsigned kernels_percent;
        unsigned memory_percent;
    } use{};
    const bool told =
        call_nvml(library, "nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &card) &&
        call_nvml(library, "nvmlDeviceGetUtilizationRates", card, &use);
    call_nvml(library, "nvmlShutdown");
    return told ? std::optional(use.kernels_percent / 100.0) : std::nullopt;
}

}  // namespace ktune::worker
