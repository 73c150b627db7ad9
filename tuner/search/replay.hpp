#pragma once

#include <map>
#include <vector>

#include "tuner/search/strategy.hpp"

namespace ktune {

/// A Space whose every Config was measured, so that a search can be run with no device.
class Recording {
public:
    /// The first Trial's Config is the default, and of a Config's Trials the last one counts.
    /// Throws InputError if none is `ok`. A Config that `builds_s` lacks is built in no time.
    explicit Recording(const std::vector<Trial>& trials, std::map<Config, double> builds_s = {});

    [[nodiscard]] const Space& space() const { return space_; }
    [[nodiscard]] const Trial& optimum() const { return optimum_; }

    /// The Trial of a Config in the Space.
    [[nodiscard]] const Trial& trial(const Config& config) const { return trials_.at(config); }

    [[nodiscard]] double build_s(const Config& config) const;

private:
    Space space_;
    std::map<Config, Trial> trials_;
    std::map<Config, double> builds_s_;
    Trial optimum_;
};

/// Where a search stands after a Trial.
struct ReplayStep {
    double score = 0;   ///< The optimum's time over the best time so far.
    double time_s = 0;  ///< Simulated, since the search began.
};

/// Searches as a Job with so many `builders` would, until the budget or the Space is spent or, with
/// no budget, until the strategy has converged. With no builders, one Config is out at a time and
/// builds take no time.
[[nodiscard]] std::vector<ReplayStep> replay(const Recording& recording,
                                             const SearchOptions& options,
                                             std::size_t builders = 0);

}  // namespace ktune
