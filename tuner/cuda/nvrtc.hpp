#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tuner/cuda/imported.hpp"

namespace ktune {

/// NVIDIA's compiler as a library, which needs no driver. It stays loaded until the process ends.
struct Nvrtc {
    void* library;

    Imported<int*, int*> version{library, "nvrtcVersion"};
    Imported<int*> arch_count{library, "nvrtcGetNumSupportedArchs"};
    Imported<int*> archs{library, "nvrtcGetSupportedArchs"};
    Imported<void**, const char*, const char*, int, const char* const*, const char* const*> create{
        library, "nvrtcCreateProgram"};
    Imported<void**> destroy{library, "nvrtcDestroyProgram"};
    Imported<void*, const char*> add_name{library, "nvrtcAddNameExpression"};
    Imported<void*, int, const char* const*> compile{library, "nvrtcCompileProgram"};
    Imported<void*, std::size_t*> log_size{library, "nvrtcGetProgramLogSize"};
    Imported<void*, char*> log{library, "nvrtcGetProgramLog"};
    Imported<void*, std::size_t*> cubin_size{library, "nvrtcGetCUBINSize"};
    Imported<void*, char*> cubin{library, "nvrtcGetCUBIN"};
    Imported<void*, const char*, const char**> lowered_name{library, "nvrtcGetLoweredName"};

    int major = 0;
    int minor = 0;
    std::filesystem::path path = {};
    std::vector<std::filesystem::path> includes = {};  ///< The toolkit's headers that lie with it.

    /// `NVRTC 13.0`
    [[nodiscard]] std::string title() const;

    /// `arch` is 90 for sm_90.
    [[nodiscard]] bool builds_for(int arch) const;
};

/// The first NVRTC 12 or 13, in the order of docs/cuda.md, against which `objection` has nothing
/// to say. Throws Error (`no_devices`), which says what was found and how to get one.
[[nodiscard]] Nvrtc find_nvrtc(const std::function<std::string(const Nvrtc&)>& objection);

}  // namespace ktune
