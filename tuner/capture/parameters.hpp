#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/type.hpp"

namespace ktune::capture {

/// A kernel's parameter, as its source declares it.
struct Parameter {
    std::string name;
    std::optional<Type> type;  ///< Of the value, or of what it points to; none for a struct.
    bool is_buffer = false;
};

/// From preprocessed code, seen through its typedefs. Empty if the kernel is not found.
[[nodiscard]] std::vector<Parameter> read_parameters(std::string_view code,
                                                     const std::string& kernel);

}  // namespace ktune::capture
