#pragma once

#include <memory>
#include <vector>

#include "clients/cli/daemon/daemon.hpp"
#include "clients/cli/parsing/command.hpp"
#include "tuner/spec/spec.hpp"

/// What `ktune bench` and the comparison with other libraries measure.
namespace ktune::cli {

struct BenchCase {
    std::shared_ptr<const Spec> spec;
    Problem problem;  ///< Canonical.
};

/// `--budget`, `--no-tune` and `--device`.
[[nodiscard]] std::vector<Option> bench_options();

/// The usual Problems of the built-ins that the words name, in each `dtype`, changed by the
/// NAME=VALUE words. With no kernel named: of every built-in that takes those words. A Problem
/// that the device cannot hold is left out with a message. Throws InputError if none is left.
[[nodiscard]] std::vector<BenchCase> bench_cases(const std::vector<std::string>& words,
                                                 const Device& device);

/// The case's Answer after a Job, unless it is `tuned` or `pinned` already or `--no-tune` is given.
[[nodiscard]] Json tuned_answer(Daemon& daemon, const BenchCase& item, const Device& device,
                                const Arguments& arguments);

}  // namespace ktune::cli
