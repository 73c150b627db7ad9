#include "tuner/plan/type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/plan/struct_layout.hpp"

namespace ktune {
namespace {

struct NamedType {
    std::string_view name;
    Type::Kind kind;
    std::size_t lane_bytes;
    bool bfloat = false;
};

constexpr std::array<NamedType, 12> scalar_types{{
    {"float", Type::Kind::floating, 4},
    {"double", Type::Kind::floating, 8},
    {"half", Type::Kind::floating, 2},
    {"int", Type::Kind::signed_integer, 4},
    {"uint", Type::Kind::unsigned_integer, 4},
    {"long", Type::Kind::signed_integer, 8},
    {"ulong", Type::Kind::unsigned_integer, 8},
    {"short", Type::Kind::signed_integer, 2},
    {"ushort", Type::Kind::unsigned_integer, 2},
    {"char", Type::Kind::signed_integer, 1},
    {"uchar", Type::Kind::unsigned_integer, 1},
    {"bfloat16", Type::Kind::floating, 2, true},
}};

constexpr std::uint16_t half_infinity = 0x7c00;

/// The lane's bits in the low end of a word, or nothing if it cannot hold the value.
std::optional<std::uint64_t> lane_bits(const Type& type, const Value& value) {
    if (type.kind == Type::Kind::floating) {
        const double number = value.number();
        const double largest_short = type.bfloat ? 0x1.fep127 : 65504;
        const double largest =
            type.lane_bytes == 2 ? largest_short : std::numeric_limits<float>::max();
        if (type.lane_bytes == 8) return std::bit_cast<std::uint64_t>(number);
        if (std::isfinite(number) && std::abs(number) > largest) return std::nullopt;
        if (type.lane_bytes == 2) return to_short_float(type, number);
        return std::bit_cast<std::uint32_t>(static_cast<float>(number));
    }
    const auto whole = value.integer();
    const auto width = 8 * type.lane_bytes;
    const bool fits = type.kind == Type::Kind::signed_integer
                          ? whole >> (width - 1) == 0 || whole >> (width - 1) == -1
                          : whole >= 0 && whole >> (width - 1) <= 1;
    return fits ? std::optional<std::uint64_t>(whole) : std::nullopt;
}

}  // namespace

bool operator==(const Type& a, const Type& b) {
    return a.kind == b.kind && a.lane_bytes == b.lane_bytes && a.lanes == b.lanes &&
           a.bfloat == b.bfloat &&
           (a.layout && b.layout ? a.layout->name == b.layout->name : a.layout == b.layout);
}

std::string to_text(const Type& type) {
    if (type.layout) return type.layout->name;
    for (const auto& scalar : scalar_types) {
        if (scalar.kind != type.kind || scalar.lane_bytes != type.lane_bytes ||
            scalar.bfloat != type.bfloat)
            continue;
        return std::string(scalar.name) + (type.lanes == 1 ? "" : std::to_string(type.lanes));
    }
    throw Error(fmt::format("no OpenCL type has {} bytes", type.lane_bytes));
}

std::optional<Type> find_type(std::string_view word) {
    constexpr std::array<std::pair<std::string_view, std::size_t>, 6> endings{
        {{"", 1}, {"2", 2}, {"3", 3}, {"4", 4}, {"8", 8}, {"16", 16}}};
    constexpr std::string_view c_prefix = "unsigned ";
    if (word.starts_with(c_prefix))
        return find_type("u" + std::string(word.substr(c_prefix.size())));
    for (const auto& [name, kind, lane_bytes, bfloat] : scalar_types) {
        if (!word.starts_with(name)) continue;
        for (const auto& [ending, lanes] : endings) {
            if (word.substr(name.size()) == ending)
                return Type{kind, lane_bytes, lanes, nullptr, bfloat};
        }
    }
    return std::nullopt;
}

Type parse_type(std::string_view word) {
    if (const auto type = find_type(word)) return *type;
    std::vector<std::string> names;
    names.reserve(scalar_types.size());
    for (const auto& scalar : scalar_types) names.emplace_back(scalar.name);
    throw InputError(fmt::format("unknown type \"{}\"{}", word, suggest(word, names)));
}

std::vector<std::byte> to_bytes(const Type& type, const std::vector<Value>& lanes) {
    if (lanes.size() != 1 && lanes.size() != type.lanes) {
        throw InputError(fmt::format("{} takes {} value{}, not {}", to_text(type), type.lanes,
                                     type.lanes == 1 ? "" : "s", lanes.size()));
    }
    std::vector<std::byte> bytes(type.size_bytes());
    for (std::size_t lane = 0; lane < type.lanes; ++lane) {
        store_lane(type, lanes[lane % lanes.size()], &bytes[lane * type.lane_bytes]);
    }
    return bytes;
}

void store_lane(const Type& type, const Value& value, std::byte* lane) {
    const auto bits = lane_bits(type, value);
    if (!bits) throw InputError(fmt::format("{} does not fit in {}", value.text(), to_text(type)));
    // A copy of a fixed length compiles to one store, which matters when millions are filled.
    switch (type.lane_bytes) {
        case 4:
            std::memcpy(lane, &*bits, 4);
            break;
        case 8:
            std::memcpy(lane, &*bits, 8);
            break;
        default:
            std::memcpy(lane, &*bits, type.lane_bytes);
    }
}

std::uint16_t to_half(double number) {
    if (std::isnan(number)) return half_infinity | 0x200;
    const double size = std::min(std::abs(number), 65536.0);
    // A significand that rounds up to 2048 carries into the exponent, as far as infinity.
    const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
    const int significand = static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
    return (std::signbit(number) ? 0x8000 : 0) | (((exponent + 14) << 10) + significand);
}

double from_half(std::uint16_t bits) {
    const int exponent = (bits & half_infinity) >> 10;
    const int fraction = bits & 0x3ff;
    double size =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return (bits & 0x8000) != 0 ? -size : size;
}

std::uint16_t to_short_float(const Type& type, double number) {
    if (!type.bfloat) return to_half(number);
    if (std::isnan(number)) return 0x7fc0;
    // A bfloat16 is the upper half of a float. A tie goes to the even one.
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(number));
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

double from_short_float(const Type& type, std::uint16_t bits) {
    return type.bfloat ? std::bit_cast<float>(std::uint32_t{bits} << 16) : from_half(bits);
}

}  // namespace ktune
