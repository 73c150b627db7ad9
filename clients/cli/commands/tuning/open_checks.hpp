#pragma once

#include <functional>
#include <string>

#include "clients/cli/daemon/daemon.hpp"
#include "service/protocol/messages.hpp"

namespace ktune::cli {

/// The CHECK lines of the Spec that a request's params name, each after its place:
/// `blur.toml:12: how many ..`.
[[nodiscard]] Json stored_checks(Daemon& daemon, const Json& params);

/// The same for a KERNEL word, if it is a file.
[[nodiscard]] Json local_checks(const std::string& kernel);

/// Runs `tune`. While there are `checks`, it warns before that, and again in the result's `check`
/// or at the end of the failure's message.
[[nodiscard]] Json with_check_warnings(const Json& checks, const std::function<Json()>& tune);

}  // namespace ktune::cli
