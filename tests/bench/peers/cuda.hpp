#pragma once

#include "tests/bench/peers/workload.hpp"

namespace ktune {

/// CUB, cuBLAS, cuSPARSE and kernels of 16 bytes a thread, on the CUDA device of that name, if any.
[[nodiscard]] std::vector<Contender> cuda_contenders(const Workload& workload,
                                                     const std::string& device_name);

}  // namespace ktune
