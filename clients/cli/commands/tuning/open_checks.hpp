#pragma once

#include <functional>
#include <string>

#include "service/protocol/messages.hpp"

namespace ktune::cli {

/// Runs `tune`. If the KERNEL word is a file that still has CHECK lines, it warns before that, and
/// again in the result's `check` or at the end of the failure's message. For a name, the Job's own
/// result tells of them.
[[nodiscard]] Json with_check_warnings(const std::string& kernel,
                                       const std::function<Json()>& tune);

}  // namespace ktune::cli
