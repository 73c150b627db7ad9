#pragma once

#include <CL/cl.h>

#include <optional>

namespace ktune::worker {

/// The share of the last moments in which a kernel ran, from 0 to 1. Only NVIDIA's driver tells,
/// through NVML, which comes with it and so is loaded at run time.
[[nodiscard]] std::optional<double> gpu_load(cl_device_id device);

}  // namespace ktune::worker
