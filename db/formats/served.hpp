#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tuner/plan/trial.hpp"

/// Files that carry Answers alone, to programs that have no daemon.
namespace ktune {

struct ServedAnswer {
    std::string kernel;
    std::string device;  ///< Its name.
    std::int64_t compute_units = 0;
    Problem problem;
    std::set<std::string> sizes;  ///< The names in the Problem that are not choices.
    Config config;
    double time_us = 0;              ///< 0 for a pin.
    bool exact_only = false;         ///< It may not serve other sizes.
    std::optional<SizeRange> range;  ///< The sizes that it may serve, where they have a bound.
};

/// A C header with a table and a nearest-size look-up for each kernel. Of equally near Answers the
/// look-up gives the first.
[[nodiscard]] std::string c_header_text(const std::vector<ServedAnswer>& answers);

/// Boost.Compute's offline parameter cache for one device, from the Studies that are named for its
/// keys and from the built-in `reduce`. Throws InputError if there are none, or several devices.
/// Boost.Compute ignores a file unless it has the name with the driver's padding, which `padded`
/// adds.
[[nodiscard]] std::string boost_compute_text(
    const std::vector<ServedAnswer>& answers,
    const std::function<std::string(const std::string& device)>& padded);

}  // namespace ktune
