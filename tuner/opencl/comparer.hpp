#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "tuner/opencl/backend.hpp"

namespace ktune {

/// Compares with compare.cl, which computes in double where the device can.
class OpenClComparer final : public DeviceComparer {
public:
    explicit OpenClComparer(OpenClBackend& backend);

    [[nodiscard]] Difference compare(const Tolerance& tolerance, const DeviceMemory& got,
                                     const DeviceMemory& want, std::int64_t size) override;

private:
    [[nodiscard]] cl_kernel kernel_for(Type type);

    OpenClBackend* backend_;
    std::unique_ptr<DeviceMemory> found_;
    std::map<std::string, Handle<cl_kernel>> kernels_;  ///< By build options.
};

}  // namespace ktune
