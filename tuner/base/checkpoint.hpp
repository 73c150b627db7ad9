#pragma once

#include <functional>

namespace ktune {

/// Work that may take long calls this before it starts, and now and then while it runs. A thread
/// that cannot spare the time throws from it.
using Checkpoint = std::function<void()>;

inline const Checkpoint no_hurry = [] {};

}  // namespace ktune
