#pragma once

#include "service/protocol/messages.hpp"

namespace ktune::cli {

/// Prints the result of a Job that tuned a range, but for its notes.
void print_range_result(const Json& result);

}  // namespace ktune::cli
