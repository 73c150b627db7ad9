#include "tuner/plan/npy.hpp"

#include <fmt/core.h>
#include <cstring>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <fstream>
#include <string_view>

#include "tuner/base/error.hpp"
#include "tuner/base/file.hpp"
#include "tuner/base/staged_file.hpp"
#include "tuner/plan/npy_dtype.hpp"
#include "tuner/plan/struct_layout.hpp"

namespace ktune {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::uint32_t longest_npy_header = 65535;

std::int64_t stored_lanes(const Type& type) {
    return static_cast<std::int64_t>(type.size_bytes() / type.lane_bytes);
}

/// NumPy has no bfloat16, so a file holds such a buffer as floats, and such a field as its bits.
Type numpy_type(const Type& bfloat) {
    return {Type::Kind::floating, 4, bfloat.lanes};
}

std::vector<std::byte> widen_bfloats(std::span<const std::byte> bfloats) {
    std::vector<std::byte> floats(2 * bfloats.size());
    for (std::size_t at = 0; at < bfloats.size(); at += 2)
        std::memcpy(&floats[2 * at + 2], &bfloats[at], 2);
    return floats;
}

void read_bfloats(std::istream& file, const Type& type, std::span<std::byte> content) {
    std::vector<float> floats(content.size() / 2);
    file.read(reinterpret_cast<char*>(floats.data()), 4 * std::ssize(floats));
    for (std::size_t i = 0; i < floats.size(); ++i) {
        const auto bits = to_short_float(type, floats[i]);
        std::memcpy(&content[2 * i], &bits, 2);
    }
}

/// The rest of the header's Python dictionary, from the value of `key`. A record's fields may have
/// the keys' names, but no colon follows those.
std::string_view npy_field(std::string_view header, std::string_view key) {
    for (auto place = header.find(key); place != std::string_view::npos;
         place = header.find(key, place + 1)) {
        const auto colon = header.find_first_not_of("'\" ", place + key.size());
        if (colon == std::string_view::npos || header[colon] != ':') continue;
        return header.substr(std::min(header.find_first_not_of(' ', colon + 1), header.size()));
    }
    throw InputError(fmt::format("its header has no {}", key));
}

std::string read_npy_dictionary(std::istream& file) {
    std::string start(npy_magic.size() + 2, '\0');
    file.read(start.data(), std::ssize(start));
    if (start.starts_with("PK")) throw InputError("it is a .npz archive; write it with numpy.save");
    if (!start.starts_with(npy_magic)) {
        throw InputError("it is not a .npy file; write it with numpy.save");
    }
    const int version = static_cast<unsigned char>(start[npy_magic.size()]);
    if (file && (version < 1 || version > 3)) {
        throw InputError(fmt::format("it has version {} of the format; 1 to 3 are read", version));
    }
    std::uint32_t length = 0;
    file.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
    if (length > longest_npy_header) {
        throw InputError(fmt::format("its header has over {} bytes", longest_npy_header));
    }
    std::string dictionary(length, '\0');
    if (!file.read(dictionary.data(), length)) throw InputError("it ends inside its header");
    return dictionary;
}

std::vector<LaneMove> record_moves(const NpyHeader& header, const std::string& name,
                                   const Type& type) try {
    if (!type.layout) {
        throw InputError(fmt::format(
            "holds records, not {}; save a plain array, or give the buffer a type from [structs]",
            to_text(type)));
    }
    return match_fields(header.type, type);
} catch (const InputError& error) {
    throw InputError(fmt::format("{} {}", name, error.what()));
}

/// The number of elements of `type` that a file holds.
std::int64_t npy_elements(const NpyHeader& header, const std::string& name, const Type& type) {
    if (type.bfloat) return npy_elements(header, name, numpy_type(type));
    if (header.type.layout) {
        record_moves(header, name, type);
        return header.values;
    }
    if (type.layout) {
        if (header.type == Type{Type::Kind::unsigned_integer, 1} &&
            header.values % stored_lanes(type) == 0)
            return header.values / stored_lanes(type);
        throw InputError(fmt::format("{} holds {}, not {}; save a structured array of the dtype {}",
                                     name, numpy_name(header.type), to_text(type),
                                     npy_descr(type)));
    }
    if (header.type.kind != type.kind || header.type.lane_bytes != type.lane_bytes) {
        throw InputError(fmt::format("{} holds {}, not {}; save array.astype(numpy.{})", name,
                                     numpy_name(header.type), to_text(type), numpy_name(type)));
    }
    const auto lanes = stored_lanes(type);
    const bool has_three_lanes =
        type.lanes == 3 && !header.shape.empty() && header.shape.back() == 3;
    if (header.values % lanes != 0 || has_three_lanes) {
        throw InputError(fmt::format("{} does not divide into {}; give it a last dimension of {}",
                                     name, to_text(type), lanes));
    }
    return header.values / lanes;
}

void read_records(std::istream& file, const NpyHeader& header, const std::string& name,
                  const Type& type, std::span<std::byte> content) {
    const auto moves = record_moves(header, name, type);
    std::ranges::fill(content, std::byte{});
    std::vector<char> record(header.type.size_bytes());
    for (std::size_t start = 0; start < content.size(); start += type.size_bytes()) {
        file.read(record.data(), std::ssize(record));
        for (const auto& move : moves)
            std::memcpy(&content[start + move.to_bytes], &record[move.from_bytes], move.size_bytes);
    }
}

}  // namespace

NpyHeader read_npy_header(std::istream& file, const std::string& name) try {
    const auto dictionary = read_npy_dictionary(file);
    NpyHeader header{.type = parse_npy_descr(npy_field(dictionary, "descr")), .values = 1};
    auto shape = npy_field(dictionary, "shape");
    header.shape = take_npy_shape(shape);
    if (!npy_field(dictionary, "fortran_order").starts_with("False") &&
        std::ranges::count_if(header.shape, [](auto length) { return length > 1; }) > 1) {
        throw InputError("it is in Fortran order; save numpy.ascontiguousarray(array)");
    }
    for (const auto length : header.shape) {
        if (__builtin_mul_overflow(header.values, length, &header.values)) {
            throw InputError("its header has a damaged shape");
        }
    }
    const auto start = file.tellg();
    const auto present = (file.seekg(0, std::ios::end).tellg() - start) /
                         static_cast<std::int64_t>(header.type.size_bytes());
    if (present < header.values) {
        throw InputError(
            fmt::format("it is cut short, with {} of its {} values", present, header.values));
    }
    file.seekg(start);
    return header;
} catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", name, error.what()));
}

std::int64_t npy_size(const std::filesystem::path& path, const std::string& name,
                      const Type& type) {
    auto file = open_regular_file(path);
    return npy_elements(read_npy_header(file, name), name, type);
}

std::vector<std::int64_t> npy_shape(const Buffer& buffer) {
    std::vector shape{buffer.size};
    if (buffer.image) shape.assign(buffer.image->extent.rbegin(), buffer.image->extent.rend());
    if (!buffer.type.layout && buffer.type.lanes > 1) shape.push_back(stored_lanes(buffer.type));
    return shape;
}

void require_image_shape(const std::filesystem::path& path, const std::string& name,
                         const Buffer& buffer) {
    if (!buffer.image) return;
    auto file = open_regular_file(path);
    const auto held = read_npy_header(file, name).shape;
    auto wanted = npy_shape(buffer);
    if (buffer.type.lanes == 1 && held.size() == wanted.size() + 1) wanted.push_back(1);
    if (held == wanted) return;
    throw InputError(fmt::format("{} has the shape {}, but the image {} ({}) needs {}", name,
                                 npy_shape_text(held), buffer.name, to_text(*buffer.image),
                                 npy_shape_text(npy_shape(buffer))),
                     "bad_problem");
}

void read_npy(const std::filesystem::path& path, const std::string& name, const Type& type,
              std::span<std::byte> content) {
    auto file = open_regular_file(path);
    const auto header = read_npy_header(file, name);
    const auto size = npy_elements(header, name, type);
    if (size * type.size_bytes() != content.size()) {
        throw InputError(fmt::format("{} has {} elements, where {} are needed", name, size,
                                     content.size() / type.size_bytes()));
    }
    if (header.type.layout) {
        read_records(file, header, name, type, content);
    } else if (type.bfloat) {
        read_bfloats(file, type, content);
    } else {
        file.read(reinterpret_cast<char*>(content.data()), std::ssize(content));
    }
    if (!file) throw InputError("cannot read " + name);
}

void write_npy(const std::filesystem::path& path, const Type& type,
               std::span<const std::byte> content) {
    const std::int64_t size = content.size() / type.size_bytes();
    write_npy(path, Buffer{.type = type, .size = size}, content);
}

void write_npy(const std::filesystem::path& path, const Buffer& buffer,
               std::span<const std::byte> content) {
    if (buffer.type.bfloat) {
        return write_npy(path, numpy_type(buffer.type), widen_bfloats(content));
    }
    auto dictionary = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}",
                                  npy_descr(buffer.type), npy_shape_text(npy_shape(buffer)));
    // The values start at a multiple of 64 bytes, after 10 bytes, the dictionary and a line end.
    const auto length = (dictionary.size() + 11 + 63) / 64 * 64 - 10;
    dictionary.resize(length - 1, ' ');

    const std::string version_and_length{'\1', '\0', static_cast<char>(length & 0xff),
                                         static_cast<char>(length >> 8)};
    replace_file(path, {npy_magic,
                        version_and_length,
                        dictionary,
                        "\n",
                        {reinterpret_cast<const char*>(content.data()), content.size()}});
}

}  // namespace ktune
