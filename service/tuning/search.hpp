#pragma once

#include <string>

#include "service/tuning/disturbance_watch.hpp"

namespace ktune::tuning {

/// Prepares the TrialWorker, and makes the tuning's Trials. Returns why it stopped.
[[nodiscard]] std::string search(Tuning& tuning, DisturbanceWatch& watch);

}  // namespace ktune::tuning
