#pragma once

#include "clients/cli/parsing/command.hpp"

namespace ktune::cli {

/// `tune --shard I/N --export FILE`: tunes one part of the Space with a daemon and a home of its
/// own, carrying on from FILE if that is there. Whatever was measured is written, even if the Job
/// fails or is cancelled.
[[nodiscard]] Json tune_shard(const Arguments& arguments);

}  // namespace ktune::cli
