#include "service/protocol/environment.hpp"

#include <cstdlib>
#include <sstream>

namespace ktune {

std::map<std::string, std::string> device_environment() {
    std::map<std::string, std::string> variables;
    for (const char* name :
         {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES",
          "ZE_AFFINITY_MASK", "RUSTICL_ENABLE", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
          "OPENCL_VENDOR_PATH", "POCL_DEVICES", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT",
          "POCL_MAX_WORK_GROUP_SIZE", "POCL_MEMORY_LIMIT", "KTUNE_NVRTC"}) {
        if (const char* value = std::getenv(name)) variables[name] = value;
    }
    return variables;
}

void drop_own_layer() {
    const char* layers = std::getenv("OPENCL_LAYERS");
    if (layers == nullptr) return;
    std::istringstream listed(layers);
    std::string others;
    for (std::string layer; std::getline(listed, layer, ':');) {
        if (!layer.ends_with(layer_file)) others += (others.empty() ? "" : ":") + layer;
    }
    others.empty() ? unsetenv("OPENCL_LAYERS") : setenv("OPENCL_LAYERS", others.c_str(), 1);
}

}  // namespace ktune
