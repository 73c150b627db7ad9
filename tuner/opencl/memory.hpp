#pragma once

#include <memory>
#include <string>

#include "tuner/opencl/handle.hpp"
#include "tuner/trial/backend.hpp"

namespace ktune {

/// A buffer whose commands go to `queue`, which must outlive it. `name` is for messages.
[[nodiscard]] std::unique_ptr<DeviceMemory> opencl_memory(cl_command_queue queue,
                                                          Handle<cl_mem> buffer, std::string name);

/// The buffer behind memory that opencl_memory made.
[[nodiscard]] cl_mem handle_of(const DeviceMemory& memory);

}  // namespace ktune
