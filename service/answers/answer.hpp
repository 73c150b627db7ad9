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
    bool miss = true;  ///< A Job for this Problem would be worth its time.

    [[nodiscard]] std::string text() const;
    [[nodiscard]] Json json() const;
};

/// What a StoredProblem serves at its own Problem: its pin, or else its winner.
[[nodiscard]] Answer answer_of(const StoredProblem& stored);

}  // namespace ktune::service
