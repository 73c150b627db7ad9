#pragma once

#include "service/answers/target.hpp"
#include "service/methods/request_fields.hpp"

namespace ktune::service {

[[nodiscard]] KernelPointer read_kernel(const Store& store, const RequestFields& params);

/// `kernel` may be null. Throws InputError (`unknown_device`), or Error (`no_devices`).
[[nodiscard]] Target read_device(const Store& store, const RequestFields& params,
                                 KernelPointer kernel);

[[nodiscard]] Target read_target(const Store& store, const RequestFields& params,
                                 const Inputs& inputs = {});

}  // namespace ktune::service
