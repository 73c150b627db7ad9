#include "tuner/trial/script/own_packages.hpp"

#include <system_error>

namespace ktune {

std::optional<std::filesystem::path> own_python_packages() {
    std::error_code ignored;
    const auto program = std::filesystem::read_symlink("/proc/self/exe", ignored);
    const auto package = program.parent_path().parent_path();
    if (package.filename() != "ktuned_bin") return std::nullopt;
    return package.parent_path();
}

}  // namespace ktune
