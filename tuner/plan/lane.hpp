#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "tuner/plan/type.hpp"

/// Reads one lane of an element. These are inline because comparisons call them for every value.
namespace ktune {

/// The bits of the lane that begins at `start`.
[[nodiscard]] inline std::uint64_t lane_at(const std::byte* start, std::size_t lane_bytes) {
    const auto load = [&](auto bits) -> std::uint64_t {
        std::memcpy(&bits, start, sizeof bits);
        return bits;
    };
    if (lane_bytes == 4) return load(std::uint32_t{});
    if (lane_bytes == 8) return load(std::uint64_t{});
    return lane_bytes == 2 ? load(std::uint16_t{}) : load(std::uint8_t{});
}

[[nodiscard]] inline std::int64_t sign_extended(std::uint64_t bits, std::size_t lane_bytes) {
    const auto spare = 64 - 8 * lane_bytes;
    return static_cast<std::int64_t>(bits << spare) >> spare;
}

[[nodiscard]] inline double lane_number(const Type& type, std::uint64_t bits) {
    if (type.kind == Type::Kind::unsigned_integer) return static_cast<double>(bits);
    if (type.kind == Type::Kind::signed_integer) return sign_extended(bits, type.lane_bytes);
    if (type.lane_bytes == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return type.lane_bytes == 8 ? std::bit_cast<double>(bits) : from_short_float(type, bits);
}

/// Ordered as the numbers are. Two integers are as far apart as their keys.
[[nodiscard]] inline std::uint64_t order_key(const Type& type, std::uint64_t bits) {
    const auto sign = std::uint64_t{1} << (8 * type.lane_bytes - 1);
    if (type.kind == Type::Kind::unsigned_integer) return bits;
    if (type.kind == Type::Kind::signed_integer || (bits & sign) == 0) return bits ^ sign;
    return ~bits & (sign - 1);
}

/// One lane's bits as a number, with the digits that tell it from its neighbours, or fewer.
[[nodiscard]] std::string lane_text(const Type& type, std::uint64_t bits, int digits = 0);

}  // namespace ktune
