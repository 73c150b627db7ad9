#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "tuner/opencl/handle.hpp"
#include "tuner/plan/plan.hpp"

namespace ktune {

constexpr std::array<std::size_t, 3> image_origin{};

/// The whole image, as OpenCL's commands take it.
[[nodiscard]] std::array<std::size_t, 3> image_region(const ImageShape& image);

/// The image of a Buffer that has one. Throws InputError if the device lacks its format.
[[nodiscard]] Handle<cl_mem> create_image(cl_context context, const Buffer& buffer);

/// Nothing for a plain buffer. A format that no Spec can name has the word "other".
[[nodiscard]] std::optional<ImageShape> describe_image(cl_mem memory);

[[nodiscard]] Handle<cl_sampler> create_sampler(cl_context context, const SamplerArgument& sampler);

}  // namespace ktune
