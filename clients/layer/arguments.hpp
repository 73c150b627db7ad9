#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "clients/layer/layer.hpp"

namespace ktune::layer {

/// Why a launch is not captured. Where that is `passing`, a later launch may be.
struct Obstacle : std::runtime_error {
    explicit Obstacle(const std::string& reason, bool passing = false)
        : std::runtime_error(reason), passing(passing) {}

    bool passing;
};

/// A buffer or an image that a launch is given, and the bytes that it covers.
struct Given {
    cl_mem handle = nullptr;
    const void* root = nullptr;  ///< The buffer that it is a part of; null for the host's memory.
    std::size_t start = 0;
    std::size_t end = 0;

    [[nodiscard]] bool overlaps(const Given& other) const {
        return root == other.root && start < other.end && other.start < end;
    }
};

/// Fills in the `arguments` and `memories` of `record`, and returns a Given for each memory. Throws
/// Obstacle for what a Spec cannot hold.
[[nodiscard]] std::vector<Given> read_arguments(cl_kernel kernel, capture::LaunchRecord& record);

}  // namespace ktune::layer
