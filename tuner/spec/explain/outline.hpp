#pragma once

#include <string>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// A buffer or a scalar in the Spec's own words, which may be expressions.
struct ArgumentOutline {
    std::string name;
    std::string role;  ///< Empty for a scalar.
    std::string type;
    std::string amount;  ///< A buffer's size, or a scalar's value.
};

[[nodiscard]] std::vector<ArgumentOutline> outline_arguments(const Spec& spec);

}  // namespace ktune
