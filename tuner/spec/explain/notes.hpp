#pragma once

#include <string>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// What a Spec does that its author may not expect: each Override, each `[let]` that a source
/// names in vain, and each value of a param that looks like an expression. Every sentence starts
/// with its file and line.
[[nodiscard]] std::vector<std::string> spec_notes(const Spec& spec);

}  // namespace ktune
