#include "tuner/trial/script/own_packages.hpp"

#include <dlfcn.h>

#include <system_error>

namespace ktune {

std::optional<std::filesystem::path> own_python_packages() {
    std::error_code ignored;
    // In a Python program, only the library that holds this code lies in the wheel.
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&own_python_packages), &own);
    for (const auto& file :
         {std::filesystem::read_symlink("/proc/self/exe", ignored),
          std::filesystem::path(own.dli_fname == nullptr ? "" : own.dli_fname)}) {
        const auto package = file.parent_path().parent_path();
        if (package.filename() == "ktuned_bin") return package.parent_path();
    }
    return std::nullopt;
}

}  // namespace ktune
