#pragma once

#include <string>
#include <vector>

namespace ktune::cli {

/// One thing that `ktune doctor` looked at.
struct Finding {
    std::string level;  ///< "ok", "warning" or "problem"
    std::string text;
    std::string fix;
};

/// Looks at the ICD files by which the OpenCL loader finds drivers, and for drivers that lack one.
[[nodiscard]] std::vector<Finding> examine_drivers();

}  // namespace ktune::cli
