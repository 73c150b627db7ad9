#pragma once

#include <CL/cl.h>

#include <string>
#include <vector>

#include "tuner/plan/json.hpp"

namespace ktune {

/// What the device's compiler knows of a source: its kernels' signatures, and the values of
/// `numbers`, which are whole constant expressions as read after its last line. The reply is that
/// of the method `inspect` in service/worker/messages.hpp.
[[nodiscard]] Json inspect_source(cl_device_id device, std::string source,
                                  const std::vector<std::string>& numbers);

}  // namespace ktune
