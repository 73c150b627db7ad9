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

/// The built-in `copy` at its usual Problem, or at a smaller one on a small device.
[[nodiscard]] BenchCase copy_case(const Device& device);

/// The metric `bytes` of a case.
[[nodiscard]] double moved_bytes(const BenchCase& item, const Device& device);

/// A canonical Problem less the sizes that go without saying: those at their defaults that no
/// usual Problem names.
[[nodiscard]] Problem short_problem(const Spec& spec, const Problem& problem);

/// The case's Answer after a Job, unless it is `tuned` or `pinned` already or `--no-tune` is given.
[[nodiscard]] Json tuned_answer(Daemon& daemon, const BenchCase& item, const Device& device,
                                const Arguments& arguments);

}  // namespace ktune::cli
