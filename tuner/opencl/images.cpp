#include "tuner/opencl/images.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace ktune {
namespace {

// Each of these is in the order of its words in tuner/plan/image.hpp.
constexpr std::array<cl_uint, image_channel_words.size()> channel_orders{
    CL_R, CL_RG, CL_RGBA, CL_BGRA, CL_ARGB, CL_A, CL_RA, CL_INTENSITY, CL_LUMINANCE};
constexpr std::array<cl_uint, channel_type_words.size()> channel_types{
    CL_FLOAT,        CL_HALF_FLOAT,     CL_SIGNED_INT32, CL_UNSIGNED_INT32,
    CL_SIGNED_INT16, CL_UNSIGNED_INT16, CL_SIGNED_INT8,  CL_UNSIGNED_INT8,
    CL_UNORM_INT8,   CL_UNORM_INT16,    CL_SNORM_INT8,   CL_SNORM_INT16};
constexpr std::array<cl_uint, sampler_address_words.size()> address_modes{
    CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
    CL_ADDRESS_MIRRORED_REPEAT};
constexpr std::array<cl_uint, sampler_filter_words.size()> filter_modes{CL_FILTER_NEAREST,
                                                                        CL_FILTER_LINEAR};

constexpr std::array<cl_uint, 3> image_kinds{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                             CL_MEM_OBJECT_IMAGE3D};

template <std::size_t Count>
cl_uint code_for(const std::array<std::string_view, Count>& words,
                 const std::array<cl_uint, Count>& codes, std::string_view word) {
    return codes.at(std::ranges::find(words, word) - words.begin());
}

template <std::size_t Count>
std::string word_for(const std::array<std::string_view, Count>& words,
                     const std::array<cl_uint, Count>& codes, cl_uint code) {
    const std::size_t place = std::ranges::find(codes, code) - codes.begin();
    return std::string(place < Count ? words[place] : "other");
}

/// Some drivers end the process when they are asked for a format that they lack.
void require_format(cl_context context, const Buffer& buffer, const cl_image_format& format,
                    cl_mem_object_type kind) {
    cl_uint count = 0;
    clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, kind, 0, nullptr, &count);
    std::vector<cl_image_format> formats(count);
    clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, kind, count, formats.data(), nullptr);
    std::string others;
    for (const auto& known : formats) {
        if (known.image_channel_data_type != format.image_channel_data_type) continue;
        if (known.image_channel_order == format.image_channel_order) return;
        const auto word = word_for(image_channel_words, channel_orders, known.image_channel_order);
        if (word != "other") others += (others.empty() ? "; of that type it has " : ", ") + word;
    }
    throw InputError(
        fmt::format("the device has no images with the channels {} of {}, which {} needs{}",
                    buffer.image->channels, buffer.image->channel_type, buffer.name, others),
        "bad_problem");
}

}  // namespace

std::array<std::size_t, 3> image_region(const ImageShape& image) {
    std::array<std::size_t, 3> region{1, 1, 1};
    std::ranges::copy(image.extent, region.begin());
    return region;
}

Handle<cl_mem> create_image(cl_context context, const Buffer& buffer) {
    const auto& image = *buffer.image;
    const cl_image_format format{code_for(image_channel_words, channel_orders, image.channels),
                                 code_for(channel_type_words, channel_types, image.channel_type)};
    const auto region = image_region(image);
    cl_image_desc description{};
    description.image_type = image_kinds.at(image.extent.size() - 1);
    description.image_width = region[0];
    description.image_height = image.extent.size() > 1 ? region[1] : 0;
    description.image_depth = image.extent.size() > 2 ? region[2] : 0;
    require_format(context, buffer, format, description.image_type);
    return create_handle(fmt::format("making the image \"{}\" ({})", buffer.name, to_text(image)),
                         clCreateImage, context, CL_MEM_READ_WRITE, &format, &description, nullptr);
}

std::optional<ImageShape> describe_image(cl_mem memory) {
    constexpr std::string_view action = "reading an image's shape";
    const auto kind = object_info<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_TYPE, action);
    if (kind == CL_MEM_OBJECT_BUFFER) return std::nullopt;
    const auto format =
        object_info<cl_image_format>(clGetImageInfo, memory, CL_IMAGE_FORMAT, action);
    ImageShape image{
        .channels = word_for(image_channel_words, channel_orders, format.image_channel_order),
        .channel_type =
            word_for(channel_type_words, channel_types, format.image_channel_data_type)};
    if (std::ranges::count(image_kinds, kind) == 0) return image;
    constexpr std::array<cl_uint, 3> sides{CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
    for (std::size_t axis = 0; axis == 0 || image_kinds.at(axis - 1) != kind; ++axis)
        image.extent.push_back(
            object_info<std::size_t>(clGetImageInfo, memory, sides.at(axis), action));
    return image;
}

Handle<cl_sampler> create_sampler(cl_context context, const SamplerArgument& sampler) {
    return create_handle(fmt::format("making the sampler \"{}\"", sampler.name), clCreateSampler,
                         context, sampler.normalized ? CL_TRUE : CL_FALSE,
                         code_for(sampler_address_words, address_modes, sampler.address),
                         code_for(sampler_filter_words, filter_modes, sampler.filter));
}

}  // namespace ktune
