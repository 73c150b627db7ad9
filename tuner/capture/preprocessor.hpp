#pragma once

#include <functional>
#include <set>
#include <string>

#include "tuner/capture/macros.hpp"
#include "tuner/capture/program.hpp"

namespace ktune::capture {

/// Adds an entry to the DeviceMacros for each of these names.
using MacroProbe = std::function<void(const std::set<std::string>& names, DeviceMacros&)>;

/// The code that the device's compiler sees, with a space between its tokens and with every string
/// that `#` makes left empty. `known` keeps what `probe` has told. It throws Error, saying why,
/// for whatever it cannot be sure of.
[[nodiscard]] std::string preprocess(const ProgramFiles& program, DeviceMacros& known,
                                     const MacroProbe& probe);

}  // namespace ktune::capture
