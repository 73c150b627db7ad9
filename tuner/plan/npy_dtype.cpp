#include "tuner/plan/npy_dtype.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "tuner/base/error.hpp"
#include "tuner/plan/struct_layout.hpp"

namespace ktune {
namespace {

constexpr std::string_view npy_kinds = "iuf";  // In the order of Type::Kind.

void skip_any(std::string_view& text, std::string_view skipped) {
    text.remove_prefix(std::min(text.find_first_not_of(skipped), text.size()));
}

bool take_sign(std::string_view& text, char sign) {
    skip_any(text, ", ");
    if (!text.starts_with(sign)) return false;
    text.remove_prefix(1);
    return true;
}

[[noreturn]] void refuse_descr() {
    throw InputError("its header has a damaged dtype");
}

std::string_view take_quoted(std::string_view& text) {
    skip_any(text, ", ");
    if (!text.starts_with('\'') && !text.starts_with('"')) refuse_descr();
    const auto end = text.find(text[0], 1);
    if (end == std::string_view::npos) refuse_descr();
    const auto inside = text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    return inside;
}

Type plain_dtype(std::string_view dtype) {
    auto code = dtype;
    skip_any(code, "<>|=");
    if (code == "b1") return {.kind = Type::Kind::unsigned_integer, .lane_bytes = 1};
    if (code == "c8" || code == "c16") {
        const bool single = code == "c8";
        throw InputError(fmt::format("it holds complex numbers; for {}, save array.view(numpy.{})",
                                     single ? "float2" : "double2",
                                     single ? "float32" : "float64"));
    }
    if (code.size() != 2 || npy_kinds.find(code[0]) == std::string_view::npos ||
        std::string_view("1248").find(code[1]) == std::string_view::npos || code == "f1") {
        throw InputError(fmt::format(
            "its dtype \"{:.16}\" has no OpenCL type; save integers or floats of up to 64 bits",
            dtype));
    }
    if (dtype.starts_with('>') && code[1] != '1') {
        throw InputError(fmt::format("it is big-endian; save array.astype(\"<{}\")", code));
    }
    return {.kind = static_cast<Type::Kind>(npy_kinds.find(code[0])),
            .lane_bytes = static_cast<std::size_t>(code[1] - '0')};
}

Type take_record(std::string_view& text, std::size_t depth);

/// `('code', '|i1', (6,))`, after its opening bracket.
StructField take_record_field(std::string_view& text, std::size_t depth) {
    const bool has_title = take_sign(text, '(');
    if (has_title) take_quoted(text);
    StructField field{.name = std::string(take_quoted(text))};
    if (has_title && !take_sign(text, ')')) refuse_descr();

    if (take_sign(text, '[')) {
        field.type = take_record(text, depth + 1);
    } else if (const auto code = take_quoted(text);
               code.starts_with("|V") || code.starts_with("|S")) {
        field.type = {Type::Kind::unsigned_integer, 1};
        std::from_chars(code.data() + 2, code.data() + code.size(), field.shape.emplace_back());
    } else {
        field.type = plain_dtype(code);
    }
    if (take_sign(text, ')')) return field;
    const auto shape = take_npy_shape(text);
    field.shape.insert(field.shape.begin(), shape.begin(), shape.end());
    if (!take_sign(text, ')')) refuse_descr();
    return field;
}

/// A list of fields, after its opening bracket.
Type take_record(std::string_view& text, std::size_t depth) {
    // PyOpenCL's vectors are records too, which makes one level more.
    if (depth > deepest_struct + 1) throw InputError("its records are nested too deeply");
    std::vector<StructField> fields;
    while (take_sign(text, '(')) fields.push_back(take_record_field(text, depth));
    if (!take_sign(text, ']')) refuse_descr();
    auto layout = lay_out("its record", std::move(fields), true);
    std::erase_if(layout.fields, [](const StructField& field) {
        return field.name.empty() || field.items() == 0;
    });
    if (layout.fields.empty()) throw InputError("its records have no fields");
    return struct_type(std::move(layout));
}

/// Where each number of the field `path` lies in a file's record, in rising order.
std::vector<std::size_t> held_lanes(const std::vector<FieldColumn>& held,
                                    const FieldColumn& wanted) {
    std::vector<std::size_t> offsets;
    for (const auto& column : held) {
        if (column.path != wanted.path && !column.path.starts_with(wanted.path + '.')) continue;
        // A string of bytes has no sign.
        const auto kind = wanted.type.bfloat ? Type::Kind::unsigned_integer : wanted.type.kind;
        if (column.type.lane_bytes != wanted.type.lane_bytes ||
            (column.type.kind != kind && column.type.lane_bytes > 1)) {
            throw InputError(fmt::format("has {} in its field {}, where {} has {}",
                                         numpy_name(column.type), wanted.path,
                                         to_text(wanted.element), numpy_name(wanted.type)));
        }
        offsets.insert(offsets.end(), column.offsets_bytes.begin(), column.offsets_bytes.end());
    }
    std::ranges::sort(offsets);
    return offsets;
}

}  // namespace

std::string npy_descr(const Type& type) {
    if (type.bfloat) return "'<u2'";
    if (!has_fields(type)) {
        return fmt::format("'{}{}{}'", type.lane_bytes == 1 ? '|' : '<',
                           npy_kinds[static_cast<std::size_t>(type.kind)], type.lane_bytes);
    }
    std::vector<std::string> parts;
    std::size_t end = 0;
    const auto pad_to = [&](std::size_t offset_bytes) {
        if (offset_bytes > end) parts.push_back(fmt::format("('', '|V{}')", offset_bytes - end));
    };
    for (const auto& field : type.layout->fields) {
        pad_to(field.offset_bytes);
        std::vector<std::int64_t> shape(field.shape.begin(), field.shape.end());
        if (!field.type.layout && field.type.lanes > 1)
            shape.push_back(field.type.size_bytes() / field.type.lane_bytes);
        parts.push_back(fmt::format("('{}', {}{})", field.name, npy_descr(field.type),
                                    shape.empty() ? "" : ", " + npy_shape_text(shape)));
        end = field.offset_bytes + field.size_bytes();
    }
    pad_to(type.size_bytes());
    return fmt::format("[{}]", fmt::join(parts, ", "));
}

Type parse_npy_descr(std::string_view text) {
    return take_sign(text, '[') ? take_record(text, 1) : plain_dtype(take_quoted(text));
}

std::vector<std::int64_t> take_npy_shape(std::string_view& text) {
    if (!take_sign(text, '(')) throw InputError("its header has a damaged shape");
    std::vector<std::int64_t> shape;
    while (!take_sign(text, ')')) {
        std::int64_t length = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
        if (error != std::errc() || length < 0) throw InputError("its header has a damaged shape");
        shape.push_back(length);
        text.remove_prefix(end - text.data());
        skip_any(text, "L");  // Python 2 wrote 3L.
    }
    return shape;
}

std::string npy_shape_text(const std::vector<std::int64_t>& shape) {
    return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::string numpy_name(const Type& type) {
    if (type.bfloat) return "uint16";
    const bool is_float = type.kind == Type::Kind::floating;
    return fmt::format("{}{}{}", type.kind == Type::Kind::unsigned_integer ? "u" : "",
                       is_float ? "float" : "int", 8 * type.lane_bytes);
}

std::vector<LaneMove> match_fields(const Type& held, const Type& wanted) {
    const auto held_columns = columns_of(held);
    std::vector<LaneMove> moves;
    for (const auto& column : columns_of(wanted)) {
        const auto from = held_lanes(held_columns, column);
        if (from.empty()) {
            throw InputError(
                fmt::format("has no field {}, which {} has", column.path, to_text(wanted)));
        }
        const auto items = column.offsets_bytes.size();
        const auto lane_bytes = column.type.lane_bytes;
        // A vector of three may come with or without its fourth lane.
        const auto lanes = from.size() == items * column.type.lanes
                               ? column.type.lanes
                               : column.type.size_bytes() / lane_bytes;
        if (from.size() != items * lanes) {
            throw InputError(fmt::format("has {} values in its field {}, where {} has {}",
                                         from.size(), column.path, to_text(wanted),
                                         items * column.type.lanes));
        }
        for (std::size_t i = 0; i < from.size(); ++i) {
            moves.push_back(
                {from[i], column.offsets_bytes[i / lanes] + i % lanes * lane_bytes, lane_bytes});
        }
    }
    return moves;
}

}  // namespace ktune
