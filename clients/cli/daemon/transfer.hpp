#pragma once

#include <string>

#include "clients/cli/daemon/daemon.hpp"
#include "db/formats/results.hpp"

namespace ktune::cli {

/// Every page of `export`, put in an order that depends on the content alone.
[[nodiscard]] Results fetch_results(Daemon& daemon, Json filter);

/// Has the daemon merge them, and returns the result of `import`. Errors name them as `name`.
Json send_results(Daemon& daemon, const ResultStream& results, const std::string& name);

}  // namespace ktune::cli
