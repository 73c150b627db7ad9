#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/trial/comparer.hpp"
#include "tuner/trial/workspace.hpp"

namespace ktune {

/// How a run went wrong.
struct Fault {
    std::string evidence;
    /// Set for a wrong output: equal for runs that go wrong in the same way.
    std::string digest;
    bool stray = false;  ///< It wrote outside its buffers, and so perhaps beyond the guard zones.
};

/// What the outputs of a Workspace must hold after a run, kept on the device.
class Expectation {
public:
    /// `checks` are the default Config's. Nothing is expected of a buffer until it is taken.
    Expectation(Context& context, Workspace& workspace, std::span<const Check> checks);

    [[nodiscard]] bool is_complete() const;

    void take_file(std::size_t buffer, const Fill& fill);

    /// Takes the buffers that are still open from host code. Passes on what that throws.
    void take_host(HostFunction reference, const Problem& problem);

    /// Takes them from two runs of `reference`. Throws Error if it fails, writes nothing,
    /// gives no finite value or disagrees with itself.
    void take_runs(Launcher& reference, const StageListener& entered);

    /// Judges the Workspace after a run that began with `poison` in the `out` buffers, and mends
    /// its inputs and guard zones.
    [[nodiscard]] std::optional<Fault> judge(std::span<const Check> checks, Poison poison);

    /// The largest error that the last `judge` saw, over the largest expected value of its buffer.
    [[nodiscard]] double relative_error() const;

private:
    struct Output {
        Check check;
        Handle<cl_mem> values;
        bool holes = false;
        double more_atol = 0;  ///< What a host reference allows for its data's own rounding.
        std::optional<double> scale = 1;  ///< Of the usual `atol`; none if no value is finite.
        Difference last;
    };

    [[nodiscard]] const Buffer& buffer_of(const Output& output) const;
    void upload(Output& output, std::span<const std::byte> content);
    void find_scale(Output& output) const;
    [[nodiscard]] std::optional<Fault> judge_inputs();
    [[nodiscard]] std::optional<Fault> judge_output(Output& output, const Check& check,
                                                    Poison poison);
    [[nodiscard]] bool was_written(const Output& output);

    Context* context_;
    Workspace* workspace_;
    Comparer comparer_;
    std::vector<Output> outputs_;  ///< In the order of the Checks.
};

}  // namespace ktune
