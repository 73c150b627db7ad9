#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/sizes/time_law.hpp"

namespace ktune {

/// What was learned of a kernel's times at Problems with the same choices. It is stored, and
/// shipped in bundles. It says which Config is likely to be fastest, and never whether one may be
/// served.
struct SizeModel {
    struct Candidate {
        Config config;
        std::vector<double> weights;
        std::map<std::size_t, double>
            times_us;             ///< By the place of each Problem that it passed at.
        bool is_reserve = false;  ///< It is weighed only where it is the default.
    };

    TimeLaw law;
    std::vector<Problem> problems;
    std::vector<double> problem_factors;
    std::vector<Candidate> candidates;

    [[nodiscard]] std::string text() const;

    /// Nothing for a text that is damaged, or of a later version.
    [[nodiscard]] static std::optional<SizeModel> read(const std::string& text);
};

}  // namespace ktune
