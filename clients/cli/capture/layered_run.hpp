#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "clients/cli/parsing/command.hpp"
#include "tuner/capture/records/records.hpp"
#include "tuner/capture/records/tally.hpp"

namespace ktune::cli {

/// What a program left when it had run under the layer.
struct LayeredRun {
    int status = 0;  ///< Its exit status, or 128 and the signal.
    std::shared_ptr<const capture::Tally> tally;

    [[nodiscard]] std::span<const capture::TallyRow> rows() const {
        return std::span(tally->rows).first(std::min(tally->row_count.load(), tally->rows.size()));
    }
};

[[nodiscard]] Option system_loader_option();

/// Throws InputError unless a program follows `--`.
void require_program(const Arguments& arguments, const std::string& command);

/// The user's folder for `Settings::programs`.
[[nodiscard]] std::filesystem::path captured_programs();

/// Runs that program to its end, with our descriptors and the signals that are sent to us. It
/// fills in `tally` and `programs` of the Settings, and tells the user if the layer never started.
[[nodiscard]] LayeredRun run_under_layer(const Arguments& arguments, capture::Settings settings);

/// The `status` of a command's result.
[[nodiscard]] int program_status(const Json& result);

}  // namespace ktune::cli
