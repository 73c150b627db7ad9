#pragma once

#include <filesystem>
#include <optional>

namespace ktune {

/// The folder of Python packages that this program lies in, if it came in the wheel `ktuned-bin`.
[[nodiscard]] std::optional<std::filesystem::path> own_python_packages();

}  // namespace ktune
