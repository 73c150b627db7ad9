#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/type.hpp"

namespace ktune {

constexpr std::size_t most_struct_bytes = 65536;
constexpr std::size_t deepest_struct = 8;

struct StructField {
    std::string name;
    Type type;
    std::vector<std::size_t> shape;  ///< An array's lengths; empty for a single item.
    std::size_t offset_bytes = 0;

    [[nodiscard]] std::size_t items() const;
    [[nodiscard]] std::size_t size_bytes() const { return items() * type.size_bytes(); }
};

struct StructLayout {
    std::string name;
    std::vector<StructField> fields;  ///< Empty for raw bytes.
    std::size_t size_bytes = 0;
    std::size_t align_bytes = 1;
};

/// Gives the fields their offsets as OpenCL C does. `align_bytes` is the least alignment of the
/// whole. Throws InputError for a struct of over `most_struct_bytes`.
[[nodiscard]] StructLayout lay_out(std::string name, std::vector<StructField> fields,
                                   bool packed = false, std::size_t align_bytes = 1);

[[nodiscard]] Type struct_type(StructLayout layout);

/// The type of an argument that is known only by its size.
[[nodiscard]] Type raw_bytes_type(std::size_t size_bytes);

/// Whether the type is a struct whose fields are known.
[[nodiscard]] inline bool has_fields(const Type& type) {
    return type.layout && !type.layout->fields.empty();
}

/// One field that is no struct, across all the elements of a buffer. Gathered, it is a plain
/// buffer.
struct FieldColumn {
    std::string path;  ///< `ray.origin`
    Type type;
    std::vector<std::size_t> offsets_bytes;  ///< Within an element; an array has several.
    Type element;                            ///< The struct.
};

/// In the order of their declaration.
[[nodiscard]] std::vector<FieldColumn> columns_of(const Type& element);

/// The column's values in whole `elements`, side by side.
[[nodiscard]] std::vector<std::byte> gather(const FieldColumn& column,
                                            std::span<const std::byte> elements);

/// The reverse.
void scatter(const FieldColumn& column, std::span<const std::byte> values,
             std::span<std::byte> elements);

/// One number within an element.
struct LanePlace {
    Type type;  ///< Has one lane.
    std::size_t offset_bytes = 0;
};

/// In the order in which C's braces would list them.
[[nodiscard]] std::vector<LanePlace> lanes_of(const Type& element);

/// `.rays[2].origin`: the field that holds a byte of a struct. Empty for padding between fields.
[[nodiscard]] std::string field_at(const StructLayout& layout, std::size_t offset_bytes);

/// The lanes of a struct's value, as a Scalar has them.
[[nodiscard]] std::vector<Value> byte_lanes(std::span<const std::byte> bytes);

[[nodiscard]] std::string to_hex(std::span<const std::byte> bytes);

/// Nothing unless `text` is pairs of hexadecimal digits, with or without spaces between the pairs.
[[nodiscard]] std::optional<std::vector<std::byte>> from_hex(std::string_view text);

}  // namespace ktune
