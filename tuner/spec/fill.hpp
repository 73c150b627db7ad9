#pragma once

#include <array>
#include <string_view>

#include "tuner/spec/scope.hpp"

namespace ktune {

constexpr std::array<std::string_view, 3> fill_patterns{"random", "integers", "zeros"};

/// What an input's `fill` and `range` say. Private to this room.
[[nodiscard]] Fill make_fill(const SpecScope& scope, const BufferEntry& entry, const Type& type);

}  // namespace ktune
