#pragma once

#include <span>
#include <string>

namespace ktune::capture {

/// The truth of an `#if` whose macros are expanded and whose `defined`s are 1 or 0. Throws Error
/// for what is not C's integer arithmetic.
[[nodiscard]] bool condition_holds(std::span<const std::string> tokens);

}  // namespace ktune::capture
