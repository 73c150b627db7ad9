#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "tuner/plan/plan.hpp"

/// NumPy's `.npy` files, versions 1 to 3. A file of any shape stands for its values in C order, and
/// a vector type for a last dimension of its lanes (four for a type of three, as in memory).
/// A struct is a structured array, or its plain bytes.
/// Readers throw InputError; `name` is how a message names the file.
namespace ktune {

struct NpyHeader {
    Type type;  ///< Has one lane, or is a struct with the file's own offsets.
    std::vector<std::int64_t> shape;
    std::int64_t values = 0;  ///< The product of the shape.
};

/// Leaves `file` at its first value, having checked that all of them are there.
[[nodiscard]] NpyHeader read_npy_header(std::istream& file, const std::string& name);

/// How many elements of `type` the file holds.
[[nodiscard]] std::int64_t npy_size(const std::filesystem::path& path, const std::string& name,
                                    const Type& type);

/// The shape that a buffer has in a file. An image's is (depth, height, width, channels), less what
/// it lacks.
[[nodiscard]] std::vector<std::int64_t> npy_shape(const Buffer& buffer);

/// Refuses a file of another shape, if the buffer is an image.
void require_image_shape(const std::filesystem::path& path, const std::string& name,
                         const Buffer& buffer);

/// Fills `content`, which the file must match in type and length.
void read_npy(const std::filesystem::path& path, const std::string& name, const Type& type,
              std::span<std::byte> content);

/// Replaces the file whole or not at all. Throws Error if it cannot be written.
void write_npy(const std::filesystem::path& path, const Type& type,
               std::span<const std::byte> content);
void write_npy(const std::filesystem::path& path, const Buffer& buffer,
               std::span<const std::byte> content);

}  // namespace ktune
