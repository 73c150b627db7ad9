#pragma once

#include <optional>
#include <string>

#include "db/problems.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::service {

/// In order of preference.
enum class Source { pinned, tuned, stale, nearest, untuned };

/// The protocol's word. `untuned` is "default".
[[nodiscard]] const char* source_word(Source source);

/// The Config served for a look-up. Problems and Configs are stored text, which a reply takes as it
/// is.
struct Answer {
    std::string kernel;
    std::string problem;
    Source source = Source::untuned;
    std::string config;
    std::optional<Winner> measured;
    std::string tuned_for;
    std::optional<std::string>
        other_driver;  ///< The one it was stored under, if not the one asked.
    bool miss = true;  ///< A Job for this Problem would be worth its time.

    [[nodiscard]] std::string text() const;
    [[nodiscard]] Json json() const;
};

}  // namespace ktune::service
