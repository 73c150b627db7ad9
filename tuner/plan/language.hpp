#pragma once

namespace ktune {

/// What a Spec's sources are written in, and a device runs.
enum class Language { opencl, cuda };

[[nodiscard]] inline const char* name_of(Language language) {
    return language == Language::cuda ? "CUDA" : "OpenCL";
}

}  // namespace ktune
