#pragma once

#include <optional>
#include <string>

#include "clients/cli/parsing/command.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune::cli {

/// What `get` gives from the snapshot or bundle that `KTUNE_SNAPSHOT` names, or nothing if that is
/// not set. On a miss it is the Spec's default, with a warning. It starts no process.
[[nodiscard]] std::optional<Json> frozen_answer(const Arguments& arguments, bool with_build);

/// `find_spec`, except that a bundle in `KTUNE_SNAPSHOT` stands in for the daemon.
[[nodiscard]] Spec find_spec_to_plan(const std::string& kernel);

}  // namespace ktune::cli
