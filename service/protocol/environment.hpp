#pragma once

#include <map>
#include <string>

namespace ktune {

/// Those of this process's environment variables that change which devices OpenCL shows.
[[nodiscard]] std::map<std::string, std::string> device_environment();

}  // namespace ktune
