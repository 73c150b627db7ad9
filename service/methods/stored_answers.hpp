#pragma once

#include <vector>

#include "service/methods/read_target.hpp"

namespace ktune::service {

/// A stored winner or pin, and what it is served for.
struct StoredAnswer {
    StoredProblem stored;
    Target target;  ///< Where the device is present, it has today's driver.
    bool stale = false;
};

/// Those of the request's `kernel` or `spec` and `device`, or of all where it names none, in the
/// order of kernel, device and Problem. A `stale` one is left out once it has a successor.
[[nodiscard]] std::vector<StoredAnswer> stored_answers(Store& store, const RequestFields& params);

}  // namespace ktune::service
