#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "tuner/spec/scope.hpp"

namespace ktune {

/// A value as a macro has it: booleans are 1 and 0.
[[nodiscard]] std::string macro_text(const Value& value);

/// Whether the source has the last word of a buffer's `symbol`.
[[nodiscard]] bool names_symbol(const KernelSource& source, const std::string& symbol);

/// Makes the Programs of one Plan: each source with its macros and the Spec's options. Private to
/// this room.
class ProgramMaker {
public:
    /// `scope` must outlive it, and may change between steps.
    explicit ProgramMaker(const SpecScope& scope);

    /// The place of the step's Program in `programs`, to which it is added if it is new.
    [[nodiscard]] std::size_t place_in(std::vector<Program>& programs, const StepEntry& step);

    /// The step's kernel, with the values of the Spec's names between its `<` and `>`.
    [[nodiscard]] std::string kernel_of(const StepEntry& step) const;

    [[nodiscard]] const std::string& options() const { return options_; }

private:
    /// A Program before its source is copied.
    struct Recipe {
        std::size_t source = 0;
        std::map<std::string, std::string> defines;

        friend bool operator==(const Recipe&, const Recipe&) = default;
    };

    [[nodiscard]] std::string text_for(const MacroEntry& macro, const Value& value) const;
    void define(const MacroEntry& macro, Recipe& recipe) const;

    const SpecScope& scope_;
    std::string options_;
    std::vector<Recipe> recipes_;  ///< One for each of the Plan's programs.
};

}  // namespace ktune
