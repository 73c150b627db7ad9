#pragma once

#include <vector>

#include "tuner/spec/body.hpp"
#include "tuner/spec/field.hpp"
#include "tuner/spec/sources/file_set.hpp"
#include "tuner/spec/tables/names.hpp"

/// The readers of a Spec's tables, in the order in which they run. Private to this room.
namespace ktune {

/// What the readers share. They throw SpecError.
struct SpecReading {
    const Field& root;
    FileSet& files;
    SpecNames& names;
    Spec& spec;
    SpecBody& body;
    std::vector<MacroEntry> macros;  ///< The choices and the params that reach the source.
};

void read_problem_table(SpecReading& reading);
void read_params_table(SpecReading& reading);
void read_scalars_table(SpecReading& reading);
void read_buffers_table(SpecReading& reading);

/// `[[setup]]`, `[[launch]]` and `[[reference]]`, with their sources, defines and options.
void read_launch_tables(SpecReading& reading);

/// A launch's `args`, held to the kernel's signature as far as that can be read.
[[nodiscard]] std::vector<ArgumentEntry> read_launch_arguments(SpecReading& reading,
                                                               const Field& launch,
                                                               const StepEntry& step,
                                                               unsigned may_read);

/// The Conditions that follow from the launches, the scratch buffers and the device's limits.
void add_implied_conditions(SpecReading& reading);

}  // namespace ktune
