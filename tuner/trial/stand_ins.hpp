#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "tuner/trial/expected_output.hpp"
#include "tuner/trial/workspace.hpp"

/// Tests the check itself. A stand-in is what a Config might leave without computing anything: a
/// constant, an input, or the buffer's first contents.
namespace ktune {

/// So few values may rightly be equal, or stay as they were, as when a sort finds its keys in
/// order.
constexpr std::int64_t few_values = 8;

struct StandInContext {
    Workspace* workspace = nullptr;

    /// Compares the first `size` elements, each with each.
    std::function<Difference(const Tolerance&, const DeviceMemory& got, const DeviceMemory& want,
                             std::int64_t size)>
        compare;

    /// Runs the `[[reference]]` on the buffers as they are. Empty if the Spec has none.
    std::function<void()> run_reference;
};

/// Tightens the output's default tolerance where that rules a stand-in out. If one still passes,
/// says which and how to mend that; else returns nothing. It overwrites the Workspace's outputs.
[[nodiscard]] std::string try_stand_ins(ExpectedOutput& output, const StandInContext& context);

}  // namespace ktune
