#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/value.hpp"

namespace ktune {

struct StructLayout;

/// An OpenCL scalar or vector type, or a struct. To code that does not look at `layout`, a struct
/// is a vector with a `uchar` lane for each of its bytes.
struct Type {
    enum class Kind { signed_integer, unsigned_integer, floating };

    Kind kind = Kind::floating;
    std::size_t lane_bytes = 4;
    std::size_t lanes = 1;  ///< 1, 2, 3, 4, 8 or 16. Three lanes take the room of four.
    std::shared_ptr<const StructLayout> layout = nullptr;  ///< Set for a struct.
    bool bfloat = false;  ///< A float of two bytes is a `bfloat16`, and no `half`.

    [[nodiscard]] Type lane() const { return {kind, lane_bytes, 1, nullptr, bfloat}; }

    [[nodiscard]] std::size_t size_bytes() const {
        return lane_bytes * (lanes == 3 && !layout ? 4 : lanes);
    }

    /// Structs are told apart by their names.
    friend bool operator==(const Type& a, const Type& b);
};

/// `float4`, or a struct's name.
[[nodiscard]] std::string to_text(const Type& type);

[[nodiscard]] std::optional<Type> find_type(std::string_view word);

/// Throws InputError for a word that is no OpenCL type.
[[nodiscard]] Type parse_type(std::string_view word);

/// The bytes of a kernel argument, from one value for each lane or one for all. Throws InputError
/// for a value that the type cannot hold.
[[nodiscard]] std::vector<std::byte> to_bytes(const Type& type, const std::vector<Value>& lanes);

/// Writes one lane, likewise.
void store_lane(const Type& type, const Value& value, std::byte* lane);

/// The bits of the nearest `half`, and the number that such bits stand for.
[[nodiscard]] std::uint16_t to_half(double number);
[[nodiscard]] double from_half(std::uint16_t bits);

/// The same for a `half` or a `bfloat16`, whichever `type` is.
[[nodiscard]] std::uint16_t to_short_float(const Type& type, double number);
[[nodiscard]] double from_short_float(const Type& type, std::uint16_t bits);

}  // namespace ktune
