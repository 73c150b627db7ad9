#pragma once

#include <string>

#include "clients/cli/parsing/command.hpp"

namespace ktune::cli {

/// `ktune get KERNEL [NAME=VALUE..]`
[[nodiscard]] std::string usage_text(const Command& command);

/// `-o, --output FILE`
[[nodiscard]] std::string option_text(const Option& option);

/// What `ktune --help` prints.
[[nodiscard]] std::string overview_text();

/// What `ktune COMMAND --help` prints.
[[nodiscard]] std::string help_text(const Command& command);

}  // namespace ktune::cli
