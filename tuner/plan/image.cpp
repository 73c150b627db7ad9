#include "tuner/plan/image.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

std::string_view stored_channels(std::string_view channels) {
    return channels == "intensity" || channels == "luminance" ? "r" : channels;
}

}  // namespace

Type pixel_type(std::string_view channels, std::string_view channel_type) {
    if (std::ranges::count(image_channel_words, channels) == 0) {
        throw InputError(fmt::format("an image's channels are one of {}, not \"{}\"",
                                     fmt::join(image_channel_words, ", "), channels));
    }
    if (std::ranges::count(channel_type_words, channel_type) == 0) {
        throw InputError(fmt::format("an image's type is one channel's, one of {}, not \"{}\"",
                                     fmt::join(channel_type_words, ", "), channel_type));
    }
    auto type = find_type(channel_type)
                    .value_or(Type{channel_type.starts_with('u') ? Type::Kind::unsigned_integer
                                                                 : Type::Kind::signed_integer,
                                   channel_type.ends_with('8') ? 1U : 2U});
    type.lanes = stored_channels(channels).size();
    return type;
}

std::string coordinate_text(const ImageShape& image, std::int64_t pixel) {
    std::string text;
    for (std::size_t axis = 0; axis < image.extent.size(); ++axis) {
        text +=
            fmt::format("{}{}={}", axis == 0 ? "(" : ", ", "xyz"[axis], pixel % image.extent[axis]);
        pixel /= image.extent[axis];
    }
    return text + ")";
}

char channel_letter(const ImageShape& image, std::size_t lane) {
    return stored_channels(image.channels).at(lane);
}

std::string to_text(const ImageShape& image) {
    return fmt::format("{} {} {}", fmt::join(image.extent, " x "), image.channels,
                       image.channel_type);
}

}  // namespace ktune
