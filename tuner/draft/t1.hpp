#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/plan/json.hpp"
#include "tuner/space/domain.hpp"

namespace ktune {

/// What a T1 input file gives to a Spec.
struct ConvertedT1 {
    std::string name;
    std::vector<Param> params;
    std::vector<std::string> constraints;
    std::vector<std::string> notes;  ///< What could not be carried over, and why.
    std::string toml;                ///< The start of a Spec, with the notes as comments.
};

/// `name` replaces the kernel's. OuterCall it within `reading_at`, which names the file in errors.
[[nodiscard]] ConvertedT1 convert_t1(const Json& document, const std::optional<std::string>& name);

}  // namespace ktune
