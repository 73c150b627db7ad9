#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tuner/expr/value.hpp"

namespace ktune {

/// An OpenCL scalar or vector type.
struct Type {
    enum class Kind { signed_integer, unsigned_integer, floating };

    Kind kind = Kind::floating;
    std::size_t lane_bytes = 4;
    std::size_t lanes = 1;  ///< 1, 2, 3, 4, 8 or 16. Three lanes take the room of four.

    [[nodiscard]] std::size_t size_bytes() const { return lane_bytes * (lanes == 3 ? 4 : lanes); }

    friend bool operator==(const Type&, const Type&) = default;
};

/// `float4`
[[nodiscard]] std::string to_text(const Type& type);

/// Throws InputError for a word that is no OpenCL type.
[[nodiscard]] Type parse_type(std::string_view word);

/// The bytes of a kernel argument, from one value for each lane or one for all. Throws InputError
/// for a value that the type cannot hold.
[[nodiscard]] std::vector<std::byte> to_bytes(const Type& type, const std::vector<Value>& lanes);

enum class Role { in, out, inout, scratch };

struct Program {
    std::string source;  ///< Whole: its #includes are already inside.
    std::string options;

    friend bool operator==(const Program&, const Program&) = default;
};

struct Buffer {
    std::string name;
    Role role = Role::in;
    Type type;
    std::int64_t size = 0;  ///< In elements; may be 0.
    bool clear = false;     ///< Zeroed before the first launch, each time the Plan runs.

    [[nodiscard]] std::size_t size_bytes() const { return size * type.size_bytes(); }
};

/// An argument that a caller may set at each launch.
struct Scalar {
    std::string name;
    Type type;
    std::vector<Value> lanes;
};

struct Argument {
    enum class Kind { buffer, scalar, constant, local };

    Kind kind = Kind::buffer;
    std::size_t index = 0;        ///< buffer, scalar: its place in the Plan
    Type type;                    ///< constant
    std::vector<Value> lanes;     ///< constant
    std::size_t local_bytes = 0;  ///< local
};

struct Launch {
    std::size_t program = 0;
    std::string kernel;
    std::vector<Argument> arguments;
    std::vector<std::size_t> global;  ///< In work-items; no dimension is 0.
    std::vector<std::size_t> local;   ///< Empty: the driver chooses.
};

/// Everything needed to run one Config on one Problem, with `when`, `repeat` and steps unrolled.
/// Every Plan of a Spec has all its buffers and scalars, in the Spec's order.
struct Plan {
    std::vector<Program> programs;
    std::vector<Buffer> buffers;
    std::vector<Scalar> scalars;
    std::vector<Launch> launches;
};

}  // namespace ktune
