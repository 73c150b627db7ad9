#include "tuner/plan/struct_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

std::size_t aligned_up(std::size_t offset_bytes, std::size_t align_bytes) {
    return (offset_bytes + align_bytes - 1) / align_bytes * align_bytes;
}

void add_columns(const FieldColumn& outer, std::vector<FieldColumn>& columns) {
    if (!has_fields(outer.type)) return columns.push_back(outer);
    for (const auto& field : outer.type.layout->fields) {
        FieldColumn inner{.path = outer.path + (outer.path.empty() ? "" : ".") + field.name,
                          .type = field.type,
                          .element = outer.element};
        for (const auto start : outer.offsets_bytes) {
            for (std::size_t item = 0; item < field.items(); ++item) {
                inner.offsets_bytes.push_back(start + field.offset_bytes +
                                              item * field.type.size_bytes());
            }
        }
        add_columns(inner, columns);
    }
}

void add_lanes(const Type& type, std::size_t start, std::vector<LanePlace>& lanes) {
    if (!has_fields(type)) {
        for (std::size_t lane = 0; lane < type.lanes; ++lane)
            lanes.push_back({type.lane(), start + lane * type.lane_bytes});
        return;
    }
    for (const auto& field : type.layout->fields) {
        for (std::size_t item = 0; item < field.items(); ++item)
            add_lanes(field.type, start + field.offset_bytes + item * field.type.size_bytes(),
                      lanes);
    }
}

}  // namespace

std::size_t StructField::items() const {
    // Held just past the limit, so that no product of lengths can overflow.
    constexpr auto too_many = most_struct_bytes + 1;
    std::size_t count = 1;
    for (const auto length : shape) count = std::min(count * std::min(length, too_many), too_many);
    return count;
}

StructLayout lay_out(std::string name, std::vector<StructField> fields, bool packed,
                     std::size_t align_bytes) {
    std::size_t end = 0;
    for (auto& field : fields) {
        const auto& type = field.type;
        const auto natural = type.layout ? type.layout->align_bytes : type.size_bytes();
        const auto own = packed ? 1 : natural;
        field.offset_bytes = aligned_up(end, own);
        end = field.offset_bytes + field.size_bytes();
        align_bytes = std::max(align_bytes, own);
    }
    if (end > most_struct_bytes) {
        throw InputError(
            fmt::format("a struct may have {} bytes, and {} has more", most_struct_bytes, name),
            "limit");
    }
    return {std::move(name), std::move(fields), aligned_up(end, align_bytes), align_bytes};
}

Type struct_type(StructLayout layout) {
    const auto size_bytes = layout.size_bytes;
    return {Type::Kind::unsigned_integer, 1, size_bytes,
            std::make_shared<const StructLayout>(std::move(layout))};
}

Type raw_bytes_type(std::size_t size_bytes) {
    return struct_type({.name = "bytes", .size_bytes = size_bytes});
}

std::vector<FieldColumn> columns_of(const Type& element) {
    std::vector<FieldColumn> columns;
    add_columns({.type = element, .offsets_bytes = {0}, .element = element}, columns);
    return columns;
}

std::vector<std::byte> gather(const FieldColumn& column, std::span<const std::byte> elements) {
    const auto stride = column.element.size_bytes();
    const auto width = column.type.size_bytes();
    std::vector<std::byte> values(elements.size() / stride * column.offsets_bytes.size() * width);
    auto* next = values.data();
    for (std::size_t start = 0; start + stride <= elements.size(); start += stride) {
        for (const auto offset : column.offsets_bytes) {
            std::memcpy(next, &elements[start + offset], width);
            next += width;
        }
    }
    return values;
}

void scatter(const FieldColumn& column, std::span<const std::byte> values,
             std::span<std::byte> elements) {
    const auto stride = column.element.size_bytes();
    const auto width = column.type.size_bytes();
    const auto* next = values.data();
    for (std::size_t start = 0; start + stride <= elements.size(); start += stride) {
        for (const auto offset : column.offsets_bytes) {
            std::memcpy(&elements[start + offset], next, width);
            next += width;
        }
    }
}

std::vector<LanePlace> lanes_of(const Type& element) {
    std::vector<LanePlace> lanes;
    add_lanes(element, 0, lanes);
    return lanes;
}

std::string field_at(const StructLayout& layout, std::size_t offset_bytes) {
    for (const auto& field : layout.fields) {
        if (offset_bytes < field.offset_bytes) continue;
        auto within = offset_bytes - field.offset_bytes;
        auto step = field.size_bytes();
        if (within >= step) continue;
        auto text = "." + field.name;
        for (const auto length : field.shape) {
            step /= length;
            text += fmt::format("[{}]", within / step);
            within %= step;
        }
        return field.type.layout ? text + field_at(*field.type.layout, within) : text;
    }
    return {};
}

std::vector<Value> byte_lanes(std::span<const std::byte> bytes) {
    std::vector<Value> lanes;
    lanes.reserve(bytes.size());
    for (const auto byte : bytes) lanes.emplace_back(std::to_integer<int>(byte));
    return lanes;
}

std::string to_hex(std::span<const std::byte> bytes) {
    std::string text;
    for (const auto byte : bytes) text += fmt::format("{:02x}", std::to_integer<int>(byte));
    return text;
}

std::optional<std::vector<std::byte>> from_hex(std::string_view text) {
    std::vector<std::byte> bytes;
    for (std::size_t place = 0;
         (place = text.find_first_not_of(" \n", place)) != std::string_view::npos; place += 2) {
        const auto pair = text.substr(place, 2);
        unsigned char byte = 0;
        const auto* end = std::from_chars(pair.data(), pair.data() + pair.size(), byte, 16).ptr;
        if (end - pair.data() != 2) return std::nullopt;
        bytes.push_back(std::byte{byte});
    }
    return bytes;
}

}  // namespace ktune
