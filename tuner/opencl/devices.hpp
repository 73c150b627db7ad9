#pragma once

#include <CL/cl.h>

#include <vector>

#include <string>
#include "tuner/plan/device.hpp"

namespace ktune {

/// The devices of every platform, in the loader's order. None where there is no driver.
[[nodiscard]] std::vector<cl_device_id> all_devices();

[[nodiscard]] Device describe_device(cl_device_id id);

/// Of the devices with that identity, the one at place `twin`. Throws Error (`no_devices`) when it
/// is gone.
[[nodiscard]] cl_device_id find_device(const DeviceIdentity& identity, std::size_t twin = 0);

}  // namespace ktune
