#pragma once

#include <map>
#include <string>

namespace ktune {

/// Those of this process's environment variables that change which devices OpenCL shows.
[[nodiscard]] std::map<std::string, std::string> device_environment();

/// The library that `ktune capture` and `ktune exec` name in `OPENCL_LAYERS`.
inline constexpr const char* layer_file = "libktune-layer.so";

/// Takes that out of our own `OPENCL_LAYERS`, and leaves any other layers.
void drop_own_layer();

}  // namespace ktune
