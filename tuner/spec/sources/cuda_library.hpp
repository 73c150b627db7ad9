#pragma once

#include <optional>
#include <string>
#include <string_view>

/// What nvcc takes from the host's C and C++ libraries, which NVRTC lacks.
namespace ktune {

/// What stands for the `#include` of a header that is none of the user's: itself for one of the
/// toolkit's, CUDA's own form of a standard one, or an empty text. Nothing for an unknown header.
[[nodiscard]] std::optional<std::string> cuda_include(const std::string& name);

/// Declares those names of the C library that `code` uses and does not declare itself.
[[nodiscard]] std::string cuda_prelude(std::string_view code);

/// A macro's or a template's value as CUDA spells it: `bfloat16` is `__nv_bfloat16`.
[[nodiscard]] std::string cuda_spelling(const std::string& value);

}  // namespace ktune
