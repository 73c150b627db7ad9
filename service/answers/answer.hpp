#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tuner/plan/json.hpp"

namespace ktune::service {

/// In order of preference.
enum class Source { pinned, tuned, stale, nearest, untuned };

/// The protocol's word. `untuned` is "default".
[[nodiscard]] const char* source_word(Source source);

/// What a race found out about the Config that is served.
struct Measurement {
    double time_us = 0;
    std::optional<double> default_time_us;
    std::string checked_against;
    std::int64_t date_us = 0;
};

/// The other sizes at which an Answer's Config is served.
struct Reach {
    bool exact_only = true;
    std::optional<SizeRange> range;  ///< Nothing where there is no bound.
};

/// The Config served for a look-up. Problems and Configs are stored text, which a reply takes as it
/// is.
struct Answer {
    std::string kernel;
    std::string problem;
    Source source = Source::untuned;
    std::string config;
    std::optional<Measurement> measured;
    std::string tuned_for;
    /// The driver that it was stored under, if that is not the one asked for.
    std::optional<std::string> other_driver;
    bool miss = true;     ///< A Job for this Problem would be worth its time.
    std::string warning;  ///< Sentences on why the Config may not do what the caller expects.
    Reach reach;          ///< Only `Answers::exact` fills this in.

    void warn(const std::string& sentence);

    [[nodiscard]] std::string text() const;
    [[nodiscard]] Json json() const;
};

}  // namespace ktune::service
