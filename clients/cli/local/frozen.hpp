#pragma once

#include <optional>

#include "clients/cli/parsing/command.hpp"

namespace ktune::cli {

/// What `get` gives from the snapshot or bundle that `KTUNE_SNAPSHOT` names, or nothing if that is
/// not set. On a miss it is the Spec's default, with a warning. It starts no process.
[[nodiscard]] std::optional<Json> frozen_answer(const Arguments& arguments, bool with_build);

}  // namespace ktune::cli
