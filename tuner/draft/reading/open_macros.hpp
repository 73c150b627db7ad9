#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tuner/draft/reading/outline.hpp"

/// The macros that a source leaves to whoever builds it.
namespace ktune {

using MacroValues = std::map<std::string, std::string>;

/// What the directives of a source ask about. The driver's own macros are left out.
struct MacroTests {
    std::set<std::string> valued;        ///< `#if` reads their values.
    std::set<std::string> asked;         ///< `#ifdef` or `defined` asks whether they exist.
    std::set<std::string> choose_types;  ///< A type is named in a branch that they choose.
    /// The macros, types and functions that are defined in the branches which each name chooses.
    std::map<std::string, std::set<std::string>> chooses;
    /// The numbers that each name is compared with by `==` or `!=`, in directives or in code. A
    /// single one is joined by another, for the case that it does not hold.
    std::map<std::string, std::vector<std::int64_t>> compared;
};

[[nodiscard]] MacroTests read_macro_tests(const std::vector<SourceLine>& lines);

/// The names that the first errors of a build log call undeclared, each with a value to try.
[[nodiscard]] MacroValues undeclared_macros(const std::string& log,
                                            const std::vector<SourceLine>& lines,
                                            const MacroTests& tests);

}  // namespace ktune
