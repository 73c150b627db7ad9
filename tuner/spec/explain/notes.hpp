#pragma once

#include <string>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// Each `[let]` that a source names in vain, and each param with a value that looks like an
/// expression. Every sentence starts with its file and line.
[[nodiscard]] std::vector<std::string> spec_slips(const Spec& spec);

/// All that a Spec does which its author may not expect: each Override, and then the slips.
[[nodiscard]] std::vector<std::string> spec_notes(const Spec& spec);

}  // namespace ktune
