#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <memory>
#include "tuner/trial/expected_output.hpp"
#include "tuner/trial/workspace.hpp"

namespace ktune {

/// How a run went wrong.
struct Fault {
    std::string evidence;
    /// Set for a wrong output: equal for runs that go wrong in the same way.
    std::string digest;
    bool stray = false;  ///< It wrote outside its buffers, and so perhaps beyond the guard zones.
    bool stray_read = false;
};

/// The tolerance that would pass a run which is off by no more than rounding.
struct Rounding {
    std::string keys;  ///< As advice: "`atol = 3e-05, rtol = 1e-06` on y". Empty for other runs.
    double width = 0;  ///< Larger for a wider tolerance.
};

/// The Check is the judged Config's own.
using OutputJudge = std::function<std::optional<Fault>(const ExpectedOutput&, const Check&)>;

/// What the outputs of a Workspace must hold after a run, kept on the device.
class Expectation {
public:
    /// `checks` are the default Config's. Nothing is expected of a buffer until it is taken.
    Expectation(Backend& backend, Workspace& workspace, std::span<const Check> checks);

    [[nodiscard]] bool is_complete() const;

    [[nodiscard]] std::span<const ExpectedOutput> outputs() const { return outputs_; }

    /// Takes values that were made apart from any Config, unless the buffer has some.
    void take_file(std::size_t buffer, const Fill& fill, bool holes = false);

    /// From now on `judge` decides on each output, in place of its tolerance.
    void leave_outputs_to(OutputJudge judge) { own_judge_ = std::move(judge); }

    /// Takes from host code the buffers that have no expected values yet. Passes on what it throws.
    void take_host(HostFunction reference, const Problem& problem);

    /// Takes them from two runs of `reference`. Throws Error if it fails, writes nothing, reads or
    /// writes outside a buffer, gives no finite value or disagrees with itself.
    void take_runs(Runnable& reference, const StageListener& entered);

    /// Once all values are taken, tries whether a wrong result could pass (stand_ins.hpp), and
    /// returns which and how to mend that, or nothing. `reference` is the `[[reference]]`, or null.
    [[nodiscard]] std::string find_blind_spot(Runnable* reference, const StageListener& entered);

    /// Judges the Workspace after a run that began with `poison` in the `out` buffers, and mends
    /// its inputs and guard zones.
    [[nodiscard]] std::optional<Fault> judge(std::span<const Check> checks, Poison poison);

    /// Says more of the Fault that `judge` has just found: that a stray read caused it, for which
    /// `rerun` must repeat that run, or that it is no more than rounding.
    [[nodiscard]] Rounding explain(Fault& fault, std::span<const Check> checks, Poison poison,
                                   const std::function<void()>& rerun);

    /// The largest error that the last `judge` saw, over the largest expected value of its buffer.
    [[nodiscard]] double relative_error() const;

private:
    [[nodiscard]] const Buffer& buffer_of(const Check& check) const;
    void upload(ExpectedOutput& output, std::span<const std::byte> content);
    [[nodiscard]] Difference compare(const Tolerance& tolerance, const DeviceMemory& got,
                                     const DeviceMemory& want, std::int64_t size);
    [[nodiscard]] Difference compare_output(const ExpectedOutput& output, const Check& check,
                                            const Tolerance& tolerance);
    [[nodiscard]] std::optional<Fault> judge_input(const Check& check);
    [[nodiscard]] std::optional<Fault> judge_inputs();
    [[nodiscard]] std::optional<Fault> judge_output(const Check& check, Poison poison);
    [[nodiscard]] ExpectedOutput& output_of(const Check& check);
    [[nodiscard]] bool is_off_by_a_step(const Check& check, Poison poison);
    [[nodiscard]] Rounding find_rounding(std::span<const Check> checks, Poison poison);
    [[nodiscard]] bool was_written(const ExpectedOutput& output);

    Backend* backend_;
    Workspace* workspace_;
    std::unique_ptr<DeviceComparer> comparer_;
    std::vector<ExpectedOutput> outputs_;  ///< In the order of the Checks.
    OutputJudge own_judge_;
};

}  // namespace ktune
