#pragma once

#include <string>
#include <vector>

#include "service/answers/catalog.hpp"

namespace ktune::service {

/// A Problem as a place among the Problems that have its choices.
struct LogSizes {
    std::string choices;       ///< Also holds the names of the sizes.
    std::vector<double> logs;  ///< log2 of each size. A size of 0 counts as half of 1.

    LogSizes(const KnownKernel& kernel, const Problem& problem);

    /// The difference of two LogSizes' levels is never more than their distance.
    [[nodiscard]] double level() const;

    /// The sum of `abs(log2(ratio))`, to a LogSizes with the same choices.
    [[nodiscard]] double distance(const LogSizes& other) const;

    /// The same for all Problems whose sizes lie between the same powers of two.
    [[nodiscard]] std::string bucket() const;
};

}  // namespace ktune::service
