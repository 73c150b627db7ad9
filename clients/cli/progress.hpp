#pragma once

#include <cstdint>

#include "clients/cli/daemon.hpp"

namespace ktune::cli {

/// Shows a Job's progress on standard error until it ends, and returns its result.
[[nodiscard]] Json watch_job(Daemon& daemon, std::int64_t job);

/// Starts a Job by `tune` or `retune`, and watches it. Ctrl-C cancels the Job, and Error
/// (`cancelled`) is then thrown.
[[nodiscard]] Json run_job(Daemon& daemon, std::string_view method, Json params);

}  // namespace ktune::cli
