#pragma once

#include <functional>

namespace ktune {

/// What a Trial is doing, which decides how long it may take.
enum class Stage {
    building,
    warming,  ///< A Config's first run, in which a driver may still compile.
    running,
    checking,
    preparing,
};

/// Hears of each Stage as it begins, and of `running` again ahead of each few runs.
using StageListener = std::function<void(Stage)>;

}  // namespace ktune
