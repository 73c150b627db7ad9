#pragma once

#include "service/tuning/disturbance_watch.hpp"

namespace ktune::tuning {

/// Times the leaders, the served Config and the default again, interleaved. Each has been checked
/// in this tuning, whoever made its Trial. Throws Error when no Config is correct.
[[nodiscard]] Race race(Tuning& tuning, DisturbanceWatch& watch);

}  // namespace ktune::tuning
