#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/value.hpp"

namespace ktune {

/// What the caller has: sizes, choices and perhaps a `data` label.
using Problem = Values;

/// One value for each param.
using Config = Values;

enum class Status { ok, wrong, build_failed, launch_failed, crashed, timeout };

[[nodiscard]] std::string to_text(Status status);

/// Throws InputError for a word that is no status.
[[nodiscard]] Status parse_status(std::string_view word);

/// One Config tried.
struct Trial {
    Config config;
    Status status = Status::ok;
    double time_us = 0;        ///< The median of the repeats. Only an `ok` Trial has one.
    std::int64_t repeats = 0;  ///< 0 where it is not known
    std::string evidence;      ///< The build log, the first differing element, the signal.
    std::int64_t date_us = 0;  ///< Since the Unix epoch; set when the Trial is stored.

    friend bool operator==(const Trial&, const Trial&) = default;
};

/// The leaders and the default, timed again side by side. The newest Race names the winner.
struct Race {
    std::vector<Trial> entries;  ///< The winner first. All are `ok`, and there is at least one.
    std::optional<double> default_time_us;
    std::string checked_against;  ///< "file", "reference", "default", "client" or "none"
    bool exact_only = false;      ///< The winner may not serve other sizes.
    std::int64_t date_us = 0;     ///< Since the Unix epoch; set when the Race is stored.

    [[nodiscard]] const Trial& winner() const { return entries.front(); }

    friend bool operator==(const Race&, const Race&) = default;
};

/// The `ok` Trial with the least time.
[[nodiscard]] std::optional<Trial> fastest(std::span<const Trial> trials);

}  // namespace ktune
