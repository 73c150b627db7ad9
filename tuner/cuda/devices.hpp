#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tuner/cuda/nvrtc.hpp"
#include "tuner/plan/device.hpp"

namespace ktune {

/// What `ktune doctor` says of a part of CUDA.
struct CudaFinding {
    std::string level;
    std::string text;
    std::string fix = {};
};

struct CudaSurvey {
    std::vector<Device> devices;  ///< The cards for which there are a driver and an NVRTC.
    std::vector<CudaFinding> findings;
};

[[nodiscard]] CudaSurvey survey_cuda();

/// A `CUdevice`, with the NVRTC that suits it as a part of its driver's version: `CUDA 13.0, NVRTC
/// 13.0`. Its one extension is its architecture: `sm_90`. Throws Error (`no_devices`).
[[nodiscard]] Device describe_cuda_device(int device);

/// The NVRTC that such a Device names. It does not load the driver.
[[nodiscard]] Nvrtc nvrtc_of(const Device& device);

/// Of the devices with that identity, the one at place `twin`. Throws Error (`no_devices`) when it
/// is gone.
[[nodiscard]] int find_cuda_device(const DeviceIdentity& identity, std::size_t twin);

[[nodiscard]] int cuda_cache_bytes(int device);

}  // namespace ktune
