#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/struct_layout.hpp"

namespace ktune {

/// `unsigned int a, b[4]`
struct FieldDeclaration {
    std::string type;                 ///< `unsigned int`; a leading `struct` is left out.
    std::vector<StructField> fields;  ///< With their names and shapes alone.
};

/// Nothing for more than a type and names, with arrays of lengths in digits.
[[nodiscard]] std::optional<FieldDeclaration> parse_declaration(
    std::span<const std::string_view> tokens);

/// The structs of a text without comments that hold only OpenCL's own types, by the ways in which
/// an argument can spell them: `Hit`, `struct hit`. One that is defined twice is left out.
[[nodiscard]] std::map<std::string, Type> find_plain_structs(std::string_view code);

}  // namespace ktune
