#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/type.hpp"

namespace ktune {

constexpr std::array<std::string_view, 9> image_channel_words{
    "r", "rg", "rgba", "bgra", "argb", "a", "ra", "intensity", "luminance"};

constexpr std::array<std::string_view, 12> channel_type_words{
    "float", "half",  "int",    "uint",    "short",  "ushort",
    "char",  "uchar", "unorm8", "unorm16", "snorm8", "snorm16"};

constexpr std::array<std::string_view, 5> sampler_address_words{"none", "clamp_to_edge", "clamp",
                                                                "repeat", "mirrored_repeat"};

constexpr std::array<std::string_view, 2> sampler_filter_words{"nearest", "linear"};

/// What makes a Buffer an image. Its elements are then its pixels, row after row.
struct ImageShape {
    std::vector<std::int64_t> extent;  ///< The width, and any height and depth.
    std::string channels;              ///< One of `image_channel_words`.
    std::string channel_type;          ///< One of `channel_type_words`.

    /// Whether a kernel sees floats where integers are stored.
    [[nodiscard]] bool is_normalized() const {
        return channel_type.find("norm") != std::string::npos;
    }
};

/// A pixel as it is stored: `uchar4` for "rgba" of "unorm8". Throws InputError for a wrong word.
[[nodiscard]] Type pixel_type(std::string_view channels, std::string_view channel_type);

/// `(x=3, y=7)`
[[nodiscard]] std::string coordinate_text(const ImageShape& image, std::int64_t pixel);

/// `r`, `g`, `b` or `a`.
[[nodiscard]] char channel_letter(const ImageShape& image, std::size_t lane);

/// `640 x 480 rgba unorm8`
[[nodiscard]] std::string to_text(const ImageShape& image);

}  // namespace ktune
