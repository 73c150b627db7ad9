#pragma once

#include "service/answers/request_fields.hpp"
#include "service/answers/target.hpp"

namespace ktune::service {

[[nodiscard]] KernelPointer read_kernel(const Knowledge& known, const RequestFields& params);

/// `kernel` may be null. Throws InputError (`unknown_device`), or Error (`no_devices`).
[[nodiscard]] Target read_device(const Knowledge& known, const RequestFields& params,
                                 KernelPointer kernel);

[[nodiscard]] Target read_target(const Knowledge& known, const RequestFields& params,
                                 const Inputs& inputs = {},
                                 const Checkpoint& checkpoint = no_hurry);

/// The `kernel` or `spec` and the `device` of a method that filters by them.
struct Filter {
    KernelPointer kernel;                 ///< Null where none is named.
    std::vector<KernelPointer> versions;  ///< That one, or else the version that each name means.
    std::optional<DeviceIdentity> model;
    bool by_id = false;  ///< Whether one version is asked for, and no bare name.

    [[nodiscard]] bool takes(const DeviceIdentity& device) const {
        return !model || same_model(*model, device);
    }
};

[[nodiscard]] Filter read_filter(const Knowledge& known, const RequestFields& params);

}  // namespace ktune::service
