#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/type.hpp"

/// NumPy's dtypes and shapes, as the header of a `.npy` file spells them. Readers throw InputError.
namespace ktune {

/// `'<f4'` for a scalar type or a vector's lane. A struct is a list of its fields, padding
/// included.
[[nodiscard]] std::string npy_descr(const Type& type);

/// Reads from the start of `text`. A structured dtype gives a struct with the file's own offsets.
[[nodiscard]] Type parse_npy_descr(std::string_view text);

/// Takes a tuple of lengths off the front of `text`.
[[nodiscard]] std::vector<std::int64_t> take_npy_shape(std::string_view& text);

/// `(480, 640)`, `(7,)`
[[nodiscard]] std::string npy_shape_text(const std::vector<std::int64_t>& shape);

/// `float32`
[[nodiscard]] std::string numpy_name(const Type& type);

/// Copies one number from a file's record to a struct.
struct LaneMove {
    std::size_t from_bytes = 0;
    std::size_t to_bytes = 0;
    std::size_t size_bytes = 0;
};

/// Fields are matched by name, so a file's records may be packed, or in another order. Throws
/// InputError, which begins with a verb, for a field that is missing or of another type.
[[nodiscard]] std::vector<LaneMove> match_fields(const Type& held, const Type& wanted);

}  // namespace ktune
