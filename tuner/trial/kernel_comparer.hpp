#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "tuner/trial/backend.hpp"

namespace ktune {

/// Compares with compare.cl, which computes in double where the device can. A Backend adds how
/// that is built and launched.
class KernelComparer : public DeviceComparer {
public:
    explicit KernelComparer(Backend& backend);

    [[nodiscard]] Difference compare(const Tolerance& tolerance, const DeviceMemory& got,
                                     const DeviceMemory& want, std::int64_t size) final;

protected:
    /// The kernel's arguments, but for `run`.
    struct Call {
        const DeviceMemory* got;
        const DeviceMemory* want;
        std::uint64_t start;
        std::uint32_t count;
        std::uint32_t flags;
        std::uint64_t poison;
        std::uint64_t hole;
        double atol;
        double rtol;
        const DeviceMemory* found;
    };

    /// compare.cl for lanes of that type, with its macros.
    [[nodiscard]] std::string source_for(const Type& lane) const;

    virtual void launch(const Type& lane, Call call) = 0;

private:
    bool fp64_;
    std::unique_ptr<DeviceMemory> found_;
};

}  // namespace ktune
