#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune::tuning {

/// A Problem to check a winner at.
struct OtherProblem {
    Problem problem;
    Config default_config;
    Values changed;
    std::int64_t size_bytes = 0;
};

/// How far from its own sizes a winner is checked.
enum class Scale { tiny, quarter, just_above, twice, four_times };

/// Finds Problems whose sizes are distinct primes, or the least round that the constraints and the
/// device allow for a winner. It holds references to what it is given.
class AwkwardSizes {
public:
    AwkwardSizes(const Spec& spec, const Problem& problem, const Device& device,
                 const Config& winner);

    /// The sizes that say how much there is, the least first. Where none is large, all sizes.
    [[nodiscard]] const std::vector<std::string>& amounts() const { return amounts_; }

    /// The small sizes beside those, such as a filter's radius.
    [[nodiscard]] const std::vector<std::string>& structure() const { return structure_; }

    /// The Problem with `fixed`, and with the sizes `names` scaled: all by one rule, or else as
    /// many as can be, one at a time. Nothing if none can change.
    [[nodiscard]] std::optional<OtherProblem> find(const std::vector<std::string>& names,
                                                   Scale scale, const Values& fixed = {}) const;

private:
    [[nodiscard]] std::optional<OtherProblem> first_allowed(const std::vector<std::string>& names,
                                                            Scale scale, const Values& fixed) const;

    const Spec& spec_;
    const Device& device_;
    const Config& winner_;
    Problem given_;
    std::vector<std::string> amounts_;
    std::vector<std::string> structure_;
};

}  // namespace ktune::tuning
