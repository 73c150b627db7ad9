#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "tuner/plan/json.hpp"
#include "tuner/trial/backend.hpp"

/// The methods of messages.hpp that tell the two languages apart.
namespace ktune::worker {

[[nodiscard]] Json list_devices(const Json& request);
[[nodiscard]] Json examine_cuda();
[[nodiscard]] Json load_of(const Json& request);
[[nodiscard]] Json inspect(const Json& request);
[[nodiscard]] Json compile_plan(const Json& request, const std::filesystem::path& cache);

struct OpenDevice {
    std::unique_ptr<Backend> backend;  ///< Null in a builder for CUDA, which holds no context.
    std::function<void(const Program&)> build_ahead;
};

[[nodiscard]] OpenDevice open_device(const Json& request, const std::filesystem::path& cache);

}  // namespace ktune::worker
