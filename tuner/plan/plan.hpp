#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <optional>
#include <string_view>
#include <variant>
#include "tuner/plan/image.hpp"
#include "tuner/plan/language.hpp"
#include "tuner/plan/type.hpp"
#include "tuner/plan/value.hpp"

namespace ktune {

enum class Role { in, out, inout, scratch };

[[nodiscard]] inline bool is_input(Role role) {
    return role == Role::in || role == Role::inout;
}

[[nodiscard]] inline bool is_output(Role role) {
    return role == Role::out || role == Role::inout;
}

[[nodiscard]] std::string to_text(Role role);

/// Throws InputError for a word that is no role.
[[nodiscard]] Role parse_role(std::string_view word);

struct Program {
    std::string source;  ///< Whole: its #includes and its macros are already inside.
    std::string options;
    /// The macros at the head of `source`, for those who show them or build a copy of their own.
    std::map<std::string, std::string> defines;
    /// In CUDA, what is used of it, as C++ spells it: `ns::sum<float, 4>`, `&weights`.
    std::vector<std::string> names = {};

    friend bool operator==(const Program&, const Program&) = default;
};

struct Buffer {
    std::string name;
    Role role = Role::in;
    Type type;
    std::int64_t size = 0;  ///< In elements; may be 0.
    bool clear = false;     ///< Zeroed before the first launch, each time the Plan runs.
    std::optional<ImageShape> image = std::nullopt;
    std::string symbol = {};  ///< In CUDA, a variable of the programs that gets a copy.

    [[nodiscard]] std::size_t size_bytes() const { return size * type.size_bytes(); }
};

/// An argument that a caller may set at each launch.
struct Scalar {
    std::string name;
    Type type;
    std::vector<Value> lanes;  ///< A struct's are its bytes.
};

struct BufferArgument {
    std::size_t index = 0;  ///< Into the Plan's buffers.
};

struct ScalarArgument {
    std::size_t index = 0;  ///< Into the Plan's scalars.
};

/// A value that is the same each time the Plan runs.
struct ConstantArgument {
    Type type;
    std::vector<Value> lanes;
};

/// Local memory for each group.
struct LocalArgument {
    std::size_t size_bytes = 0;
};

/// A pointer to no buffer.
struct NullArgument {};

struct SamplerArgument {
    std::string name;
    std::string address;  ///< One of `sampler_address_words`.
    std::string filter;   ///< One of `sampler_filter_words`.
    bool normalized = false;
};

/// Read it through by_kind.
using LaunchArgument = std::variant<BufferArgument, ScalarArgument, ConstantArgument, LocalArgument,
                                    NullArgument, SamplerArgument>;

struct Launch {
    std::size_t program = 0;
    std::string kernel;
    std::vector<LaunchArgument> arguments;
    std::vector<std::size_t> global;  ///< In work-items; no dimension is 0.
    std::vector<std::size_t> local;   ///< Empty: the driver chooses.
    std::vector<std::size_t> offset;  ///< The first work-item's global id; empty for 0.
    std::size_t shared_bytes = 0;     ///< In CUDA, the dynamic shared memory of each group.
};

/// Everything needed to run one Config on one Problem, with `when`, `repeat` and steps unrolled.
/// Every Plan of a Spec has all its buffers and scalars, in the Spec's order.
struct Plan {
    std::vector<Program> programs;
    std::vector<Buffer> buffers;
    std::vector<Scalar> scalars;
    std::vector<Launch> launches;
    Language language = Language::opencl;
};

/// The index of the Buffer or the Scalar of that name.
template <class Named>
[[nodiscard]] std::optional<std::size_t> place_of(const std::vector<Named>& list,
                                                  std::string_view name) {
    for (std::size_t i = 0; i < list.size(); ++i) {
        if (list[i].name == name) return i;
    }
    return std::nullopt;
}

}  // namespace ktune
