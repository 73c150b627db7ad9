#pragma once

#include <cstdint>
#include <map>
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

/// Raised when the checks change in a way that may overturn an earlier verdict.
inline constexpr int checks_version = 1;

/// What a verdict rested on.
struct Basis {
    int checks = 0;  ///< The `checks_version` that made it. 0 is that of release 0.1.0.
    Config judge;    ///< The default Config whose output was expected. Empty with a reference.

    friend bool operator==(const Basis&, const Basis&) = default;
};

/// The evidence of a crash that was not seen, but inferred from a restart.
inline constexpr const char* machine_went_down = "the machine went down while this Config ran";

/// The most that any of a Plan's kernels takes, as far as the driver tells: `registers` and
/// `spilled_bytes` for each work-item, and `shared_bytes` for each group.
using Resources = std::map<std::string, std::int64_t>;

/// One Config tried.
struct Trial {
    Config config;
    Status status = Status::ok;
    double time_us = 0;        ///< The median of the repeats. Only an `ok` Trial has one.
    std::int64_t repeats = 0;  ///< 0 where it is not known
    std::string evidence;      ///< The build log, the first differing element, the signal.
    std::int64_t date_us = 0;  ///< Since the Unix epoch; set when the Trial is stored.
    Basis basis;
    Resources resources = {};

    friend bool operator==(const Trial&, const Trial&) = default;
};

/// The least and the largest value of each size at which a winner was checked.
struct SizeRange {
    Values least;
    Values most;

    friend bool operator==(const SizeRange&, const SizeRange&) = default;
};

/// One kernel's part, from 0 to 1, in the time of a Plan.
struct LaunchShare {
    std::string kernel;
    double share = 0;

    friend bool operator==(const LaunchShare&, const LaunchShare&) = default;
};

/// The leaders and the default, timed again side by side. The newest Race names the winner.
struct Race {
    std::vector<Trial> entries;  ///< The winner first. All are `ok`, and there is at least one.
    std::optional<double> default_time_us;
    std::string checked_against;  ///< "file", "reference", "default", "client" or "none"
    bool exact_only = false;      ///< The winner may not serve other sizes.
    std::int64_t date_us = 0;     ///< Since the Unix epoch; set when the Race is stored.
    Basis basis;
    std::string constraints;            ///< The Spec's `constraints_hash`, where that is known.
    std::optional<SizeRange> range;     ///< A Study and release 0.1.0 have none.
    std::vector<LaunchShare> launches;  ///< The winner's, where they were timed.

    [[nodiscard]] const Trial& winner() const { return entries.front(); }

    friend bool operator==(const Race&, const Race&) = default;
};

/// Whether a Config with this status may harm its caller, rather than just fail to run.
[[nodiscard]] inline bool is_harmful(Status status) {
    return status == Status::wrong || status == Status::crashed;
}

/// The `ok` Trial with the least time.
[[nodiscard]] std::optional<Trial> fastest(std::span<const Trial> trials);

}  // namespace ktune
