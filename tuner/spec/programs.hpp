#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tuner/spec/scope.hpp"

namespace ktune {

/// Makes the Programs of one Plan: each source with its macros and the Spec's options. Private to
/// this room.
class ProgramMaker {
public:
    /// `scope` must outlive it, and may change between steps.
    explicit ProgramMaker(const SpecScope& scope);

    /// The place of the step's Program in `programs`, to which it is added if it is new.
    [[nodiscard]] std::size_t place_in(std::vector<Program>& programs, const StepEntry& step);

private:
    /// A Program before its source is copied.
    struct Recipe {
        std::size_t source = 0;
        std::string preamble;
        std::string options;

        friend bool operator==(const Recipe&, const Recipe&) = default;
    };

    void define(const MacroEntry& macro, Recipe& recipe) const;

    const SpecScope& scope_;
    std::string options_;
    std::vector<Recipe> recipes_;  ///< One for each of the Plan's programs.
};

}  // namespace ktune
