#pragma once

#include <cstdint>
#include <vector>

#include "tuner/search/strategy.hpp"

namespace ktune {

/// A Space whose every Config was measured, so that a search can be run with no device.
class Recording {
public:
    /// The first Trial's Config is the default, and of a Config's Trials the last one counts.
    /// Throws InputError if none is `ok`.
    explicit Recording(const std::vector<Trial>& trials);

    [[nodiscard]] const Space& space() const { return space_; }
    [[nodiscard]] const Trial& optimum() const { return optimum_; }

    /// The Trial of a Config in the Space.
    [[nodiscard]] const Trial& trial(const Config& config) const { return trials_.at(config); }

private:
    Space space_;
    std::map<Config, Trial> trials_;
    Trial optimum_;
};

/// Searches until the budget or the Space is spent or, with no budget, until the strategy has
/// converged. Returns the score after each Trial: the optimum's time over the best time so far.
[[nodiscard]] std::vector<double> replay(const Recording& recording, Strategy& strategy,
                                         std::optional<std::int64_t> budget);

}  // namespace ktune
