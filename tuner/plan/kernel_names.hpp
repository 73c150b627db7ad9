#pragma once

#include <string>

#include "tuner/plan/plan.hpp"

namespace ktune {

/// `kernel "scan"`, or `kernels "count", "scan"`
[[nodiscard]] inline std::string kernels_text(const Plan& plan) {
    std::string names;
    int count = 0;
    for (const auto& launch : plan.launches) {
        const auto name = '"' + launch.kernel + '"';
        if (names.find(name) == std::string::npos) names += (count++ > 0 ? ", " : "") + name;
    }
    if (count == 0) return "no kernel";
    return (count == 1 ? "kernel " : "kernels ") + names;
}

}  // namespace ktune
