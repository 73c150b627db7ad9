#include "tuner/plan/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <string_view>

#include "tuner/base/error.hpp"
#include "tuner/base/file.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::uint32_t longest_npy_header = 65535;
constexpr std::string_view npy_kinds = "iuf";  // In the order of Type::Kind.

std::string numpy_name(const Type& type) {
    const bool is_float = type.kind == Type::Kind::floating;
    return fmt::format("{}{}{}", type.kind == Type::Kind::unsigned_integer ? "u" : "",
                       is_float ? "float" : "int", 8 * type.lane_bytes);
}

std::int64_t stored_lanes(const Type& type) {
    return static_cast<std::int64_t>(type.size_bytes() / type.lane_bytes);
}

std::string_view skip_any(std::string_view text, std::string_view skipped) {
    return text.substr(std::min(text.find_first_not_of(skipped), text.size()));
}

/// The rest of the header's Python dictionary, from the value of `key`.
std::string_view npy_field(std::string_view header, std::string_view key) {
    const auto place = header.find(key);
    const auto colon = header.find(':', place);
    if (colon == std::string_view::npos) throw InputError(fmt::format("its header has no {}", key));
    return skip_any(header.substr(colon + 1), " ");
}

Type parse_npy_dtype(std::string_view field) {
    if (field.starts_with('[')) {
        throw InputError("it holds records; save one plain array for each buffer");
    }
    field = skip_any(field, "'\"");
    const auto dtype = field.substr(0, std::min(field.find_first_of("'\""), std::size_t{16}));
    const auto code = skip_any(dtype, "<>|=");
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
            "its dtype \"{}\" has no OpenCL type; save integers or floats of up to 64 bits",
            dtype));
    }
    const Type type{.kind = static_cast<Type::Kind>(npy_kinds.find(code[0])),
                    .lane_bytes = static_cast<std::size_t>(code[1] - '0')};
    if (dtype.starts_with('>') && type.lane_bytes > 1) {
        throw InputError(fmt::format("it is big-endian; save array.astype(\"<{}\")", code));
    }
    return type;
}

std::vector<std::int64_t> parse_npy_shape(std::string_view field) {
    if (!field.starts_with('(')) throw InputError("its header has a damaged shape");
    std::vector<std::int64_t> shape;
    for (field = skip_any(field.substr(1), " "); !field.starts_with(')');) {
        std::int64_t length = 0;
        const auto* last = field.data() + field.size();
        const auto [end, error] = std::from_chars(field.data(), last, length);
        if (error != std::errc() || length < 0) throw InputError("its header has a damaged shape");
        shape.push_back(length);
        field = skip_any({end, last}, "L, ");  // Python 2 wrote 3L.
    }
    return shape;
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

/// Opens a file at its first value, and gives the number of its elements.
std::int64_t open_npy(std::istream& file, const std::string& name, const Type& type) {
    const auto header = read_npy_header(file, name);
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

}  // namespace

NpyHeader read_npy_header(std::istream& file, const std::string& name) try {
    const auto dictionary = read_npy_dictionary(file);
    NpyHeader header{.type = parse_npy_dtype(npy_field(dictionary, "descr")),
                     .shape = parse_npy_shape(npy_field(dictionary, "shape")),
                     .values = 1};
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
                         static_cast<std::int64_t>(header.type.lane_bytes);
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
    return open_npy(file, name, type);
}

void read_npy(const std::filesystem::path& path, const std::string& name, const Type& type,
              std::span<std::byte> content) {
    auto file = open_regular_file(path);
    const auto size = open_npy(file, name, type);
    if (size * type.size_bytes() != content.size()) {
        throw InputError(fmt::format("{} has {} elements, where {} are needed", name, size,
                                     content.size() / type.size_bytes()));
    }
    if (!file.read(reinterpret_cast<char*>(content.data()), std::ssize(content))) {
        throw InputError("cannot read " + name);
    }
}

void write_npy(const std::filesystem::path& path, const Type& type,
               std::span<const std::byte> content) {
    auto dictionary = fmt::format(
        "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},{}), }}",
        type.lane_bytes == 1 ? '|' : '<', npy_kinds[static_cast<std::size_t>(type.kind)],
        type.lane_bytes, content.size() / type.size_bytes(),
        type.lanes == 1 ? "" : fmt::format(" {}", stored_lanes(type)));
    // The values start at a multiple of 64 bytes, and the longest dictionary fits in 128.
    constexpr char dictionary_bytes = 128 - 10;
    dictionary.resize(dictionary_bytes - 1, ' ');

    const std::string version_and_length{'\1', '\0', dictionary_bytes, '\0'};
    replace_file(path, {npy_magic,
                        version_and_length,
                        dictionary,
                        "\n",
                        {reinterpret_cast<const char*>(content.data()), content.size()}});
}

}  // namespace ktune
