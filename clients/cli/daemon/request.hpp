#pragma once

#include <span>
#include <string>
#include <vector>

#include "clients/cli/daemon/daemon.hpp"
#include "clients/cli/parsing/command.hpp"
#include "tuner/spec/spec.hpp"

/// From `KERNEL NAME=VALUE.. --device --in --set` to the params of a request.
namespace ktune::cli {

[[nodiscard]] Option device_option();
[[nodiscard]] Option device_filter_option();
[[nodiscard]] Option in_option();
[[nodiscard]] Option set_option();

/// Whether a KERNEL word is the path of a Spec, and not a name.
/// Throws InputError for a kernel's source, which is easily typed in its Spec's place.
[[nodiscard]] bool is_spec_path(const std::string& kernel);

/// Reads NAME=VALUE words. Throws InputError for any other word, or a name given twice.
[[nodiscard]] Values read_values(std::span<const std::string> words);

/// The NAME=VALUE words after KERNEL.
[[nodiscard]] Problem read_problem(const Arguments& arguments);

/// The files of `--in BUFFER=FILE`, without their hashes. Throws InputError if one is missing.
[[nodiscard]] Inputs read_inputs(const Arguments& arguments);

/// `{"device": ..}` from `--device`, or an empty object.
[[nodiscard]] Json device_params(const Arguments& arguments);

/// Whether a command makes a Spec file the version that its name means. Reads do not.
enum class Naming { leave, take };

/// Uploads a Spec's data and registers it. Returns its `spec` id.
[[nodiscard]] std::string register_spec(Daemon& daemon, const Spec& spec,
                                        Naming naming = Naming::leave);

/// The options that shape a Job: `--budget`, `--strategy`, `--seed` and `--timeout`.
[[nodiscard]] std::vector<Option> search_options();

/// The params that those options give.
[[nodiscard]] Json search_params(const Arguments& arguments);

/// `device`, `problem`, and `kernel` or, for the path of a Spec, the `spec` that it was registered
/// as. KERNEL is the first word. Files of `--in` are uploaded as `inputs`, and unless the Problem
/// has a `data` label, they give it one.
[[nodiscard]] Json request_params(Daemon& daemon, const Arguments& arguments,
                                  Naming naming = Naming::leave);

/// The same for a method that filters: what was not typed is left out, KERNEL included.
[[nodiscard]] Json filter_params(Daemon& daemon, const Arguments& arguments,
                                 Naming naming = Naming::leave);

}  // namespace ktune::cli
