#include "service/protocol/environment.hpp"

#include <cstdlib>

namespace ktune {

std::map<std::string, std::string> device_environment() {
    std::map<std::string, std::string> variables;
    for (const char* name :
         {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES",
          "ZE_AFFINITY_MASK", "RUSTICL_ENABLE", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
          "OPENCL_VENDOR_PATH", "POCL_DEVICES", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT",
          "POCL_MAX_WORK_GROUP_SIZE", "POCL_MEMORY_LIMIT"}) {
        if (const char* value = std::getenv(name)) variables[name] = value;
    }
    return variables;
}

}  // namespace ktune
