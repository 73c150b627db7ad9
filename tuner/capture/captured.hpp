#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tuner/capture/parameters.hpp"
#include "tuner/capture/program.hpp"
#include "tuner/capture/records/records.hpp"
#include "tuner/draft/toml_writer.hpp"

namespace ktune::capture {

/// One launch with all that its Spec is written from.
struct Captured {
    std::string spec;  ///< The Spec's name, under which `exec` will ask.
    std::string kernel;
    std::string program_name;  ///< Of the executable, for the description.
    std::vector<std::size_t> global;
    std::vector<std::size_t> local;  ///< Empty where the driver chose.
    LaunchRecord record;
    std::filesystem::path data;  ///< The layer's folder for it.
    ProgramFiles program;
    std::vector<Parameter> parameters;  ///< One for each argument, or none.
};

/// The parts of a Spec that give a launch its arguments.
struct ArgumentTables {
    TomlWriter samplers;
    TomlWriter scalars;
    TomlWriter buffers;
    std::vector<std::string> args;
};

/// Writes the data into `folder` as `.npy` files. Throws Error for an argument that a Spec cannot
/// give.
[[nodiscard]] ArgumentTables write_arguments(const Captured& captured,
                                             const std::filesystem::path& folder);

/// Writes the source and its includes into `folder`.
void write_sources(const Captured& captured, const std::filesystem::path& folder);

/// Why the launch must keep its local size, whatever the source says; empty if it need not.
[[nodiscard]] std::string launch_hindrance(const Captured& captured);

/// Why a Spec has no params.
struct Hindrance {
    std::string reason;       ///< Empty for a Spec whose local size is tuned.
    bool is_failure = false;  ///< The Spec does not give the recorded output.
};

/// The TOML file.
[[nodiscard]] std::string spec_text(const Captured& captured, const ArgumentTables& arguments,
                                    const Hindrance& hindrance);

}  // namespace ktune::capture
