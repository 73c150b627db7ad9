#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <memory>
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
    Expectation(Backend& backend, Workspace& workspace, std::span<const Check> checks);

    [[nodiscard]] bool is_complete() const;

    void take_file(std::size_t buffer, const Fill& fill);

    /// Takes from host code the buffers that have no expected values yet. Passes on what it throws.
    void take_host(HostFunction reference, const Problem& problem);

    /// Takes them from two runs of `reference`. Throws Error if it fails, writes nothing,
    /// gives no finite value or disagrees with itself.
    void take_runs(Runnable& reference, const StageListener& entered);

    /// Judges the Workspace after a run that began with `poison` in the `out` buffers, and mends
    /// its inputs and guard zones.
    [[nodiscard]] std::optional<Fault> judge(std::span<const Check> checks, Poison poison);

    /// The largest error that the last `judge` saw, over the largest expected value of its buffer.
    [[nodiscard]] double relative_error() const;

private:
    struct Output {
        Check check;
        std::unique_ptr<DeviceMemory> values;
        bool holes = false;    ///< The reference may leave some values unwritten.
        double more_atol = 0;  ///< What a host reference allows for its data's own rounding.
        /// The factor on the default `atol`, or nothing if no expected value is finite.
        std::optional<double> scale = 1;
        Difference last;
    };

    [[nodiscard]] const Buffer& buffer_of(const Output& output) const;
    void upload(Output& output, std::span<const std::byte> content);
    void find_scale(Output& output) const;
    [[nodiscard]] Difference compare(const Tolerance& tolerance, const DeviceMemory& got,
                                     const DeviceMemory& want, std::int64_t size);
    [[nodiscard]] std::optional<Fault> judge_inputs();
    [[nodiscard]] std::optional<Fault> judge_output(Output& output, const Check& check,
                                                    Poison poison);
    [[nodiscard]] bool was_written(const Output& output);

    Backend* backend_;
    Workspace* workspace_;
    std::unique_ptr<DeviceComparer> comparer_;
    std::vector<Output> outputs_;  ///< In the order of the Checks.
};

}  // namespace ktune
