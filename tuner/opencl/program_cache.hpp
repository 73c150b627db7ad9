#pragma once

#include "tuner/opencl/handle.hpp"
#include "tuner/plan/plan.hpp"
#include "tuner/trial/binary_cache.hpp"

namespace ktune {

/// Builds a Program, unless the cache has it for this device and driver. Throws BuildError, or
/// Error when the driver fails in another way.
[[nodiscard]] Handle<cl_program> build_program(cl_context context, cl_device_id device,
                                               const Program& program, const ProgramCache& cache);

}  // namespace ktune
