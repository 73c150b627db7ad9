#pragma once

#include "clients/cli/parsing/command.hpp"

namespace ktune::cli {

/// `tune --slurm N`: runs N shards as a job array, merges their parts into the user's database, and
/// races their leaders on one node. Its files are in a folder named for the command, which goes
/// when all is done; until then the same command runs just the shards that have not finished.
[[nodiscard]] Json tune_on_cluster(const Arguments& arguments);

}  // namespace ktune::cli
