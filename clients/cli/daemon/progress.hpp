#pragma once

#include <cstdint>

#include "clients/cli/daemon/daemon.hpp"

namespace ktune::cli {

/// Shows a Job's progress on standard error until it ends, and returns its result.
[[nodiscard]] Json watch_job(Daemon& daemon, std::int64_t job);

/// Starts a Job by `tune` or `retune`, and watches it. Ctrl-C cancels the Job, and Error
/// (`cancelled`) is then thrown.
[[nodiscard]] Json run_job(Daemon& daemon, std::string_view method, Json params);

/// Watches Jobs in turn, and returns their results. Ctrl-C cancels them all, as above.
[[nodiscard]] Json follow_jobs(Daemon& daemon, const Json& jobs);

/// What stands in such a list for a Job with no result: its `kernel`, `problem`, `error`, and the
/// `state` `failed`, or `skipped` if the Problem is too large for the device.
[[nodiscard]] Json unfinished_job(const Json& job, const RpcError& error);

/// Ends these Jobs, and returns them as they then are.
Json cancel_jobs(Daemon& daemon, Json jobs);

}  // namespace ktune::cli
