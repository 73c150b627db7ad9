#pragma once

#include <string>

#include "tests/support/daemon.hpp"

namespace ktune {

/// Writes and registers `twice`, a small kernel that doubles `n` floats, and returns its id. `tpb`
/// is 8 or 16. `dummy`, from 0 to `dummies` - 1, changes nothing, so it gives many cheap Trials.
/// `top` is more TOML for the head of the Spec.
std::string register_twice(const TestHome& home, int dummies = 1, const std::string& top = "");

/// Registers `product`, whose six params from 1 to `most` must multiply to `n`. At a large prime,
/// the search for a default is long, and fails.
void register_product(const TestHome& home, int most);

/// The `data.kind` of the error that a request gets, or "no error".
[[nodiscard]] std::string error_kind(const TestHome& home, const std::string& method,
                                     const Json& params);

}  // namespace ktune
