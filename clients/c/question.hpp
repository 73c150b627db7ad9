#pragma once

#include <string_view>

#include "service/protocol/messages.hpp"

struct _cl_device_id;

/// From what a caller passes to the params of a request. Bad input throws std::invalid_argument.
namespace ktune {

/// A word as the command line reads it: a boolean, a number (also `2^20` or `1_000`), or text.
[[nodiscard]] Json word_json(std::string_view word);

/// `n=2^20 dtype=float`
[[nodiscard]] Json read_problem(std::string_view words);

/// A JSON object. A `device` that is not null replaces the one in it.
[[nodiscard]] Json read_params(const char* text, _cl_device_id* device);

/// Asks the OpenCL library that the application has loaded.
[[nodiscard]] Json read_identity(_cl_device_id* device);

/// Asks the CUDA driver that the application has loaded. A negative `device` is the current one.
/// The identity has no `driver`, which the daemon fills in.
[[nodiscard]] Json read_cuda_identity(int device);

}  // namespace ktune
