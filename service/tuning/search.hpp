#pragma once

#include <string>

#include "service/tuning/sentinel.hpp"

namespace ktune::tuning {

/// Prepares the Rig, and makes the tuning's Trials. Returns why it stopped.
[[nodiscard]] std::string search(Tuning& tuning, Sentinel& sentinel);

}  // namespace ktune::tuning
