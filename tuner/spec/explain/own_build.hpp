#pragma once

#include <map>
#include <set>
#include <string>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// What a user's own build of the sources needs, to be the code that a Config ran.
struct OwnBuild {
    /// The macros of the Plan's programs, and each param but those that the Spec keeps from a
    /// source which has their name.
    std::map<std::string, std::string> defines;
    std::string options;
    /// Macros whose value differs between launches. They are not in `defines`, params aside.
    std::set<std::string> varying;
};

/// For a Config with no Spec: each param, and `name_value` for each that is a word.
[[nodiscard]] OwnBuild own_build(const Config& config);

[[nodiscard]] OwnBuild own_build(const Spec& spec, const Problem& problem, const Device& device,
                                 const Config& config);

}  // namespace ktune
