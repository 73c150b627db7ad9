#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/plan/plan.hpp"
#include "tuner/plan/struct_layout.hpp"

namespace ktune {

class SpecScope;

/// Asks the device's compiler how it lays out a type that the Spec passes a struct for.
struct LayoutProbe {
    std::string place;        ///< Of the launch.
    std::string source_type;  ///< As the source spells it.
    Type type;

    /// Each fills its one buffer of `uint`. The first asks about the fields too, and builds only if
    /// the source has the same ones; the last asks for the size alone.
    std::vector<Plan> plans;
    std::vector<FieldColumn> fields;  ///< Those that the first Plan asks about.

    /// The source's own struct, where its declaration is plain enough to read.
    std::optional<Type> declared;
};

/// For each struct that the launches of the scope's Config take. Private to this room.
[[nodiscard]] std::vector<LayoutProbe> make_layout_probes(const SpecScope& scope);

/// Throws InputError, naming the first difference, unless what one of the probe's Plans left in its
/// buffer is the Spec's layout.
void require_layout(const LayoutProbe& probe, std::span<const std::uint32_t> found);

}  // namespace ktune
