#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "tuner/opencl/handle.hpp"
#include "tuner/plan/plan.hpp"

namespace ktune {

/// Built programs on disk, one file each, keyed by source, options, device and driver. Any number
/// of processes may share it. A cache that is damaged or cannot be written only costs time.
struct ProgramCache {
    std::filesystem::path folder;  ///< Empty: nothing is kept.
    std::int64_t max_bytes = 0;  ///< Trimmed to this after each addition; 0 leaves that to others.
};

/// Throws BuildError, or Error when the driver fails in another way.
[[nodiscard]] Handle<cl_program> build_program(cl_context context, cl_device_id device,
                                               const Program& program, const ProgramCache& cache);

/// Removes the least recently used files below `folder` until the rest fit. Returns whether it
/// removed any.
bool trim_cache(const std::filesystem::path& folder, std::int64_t max_bytes);

}  // namespace ktune
