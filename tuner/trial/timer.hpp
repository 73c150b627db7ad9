#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <memory>
#include "tuner/plan/trial.hpp"
#include "tuner/trial/stage.hpp"
#include "tuner/trial/workspace.hpp"

namespace ktune {

struct Timing {
    double time_us = 0;  ///< The median of the samples.
    std::int64_t repeats = 0;
};

/// How many more samples a Config deserves, given those it has and the best time so far (0: none).
/// A plainly slower one gets no more, and a close one the most.
[[nodiscard]] int more_samples(std::vector<double> samples_us, double best_us);

/// Times runs by the Backend's clock, from the start of the first command to the end of the last.
/// Each Runnable is bound to the Workspace, and has run before.
class Timer {
public:
    /// With `cold`, the device's caches are overwritten ahead of each run.
    Timer(Backend& backend, Workspace& workspace, bool cold, StageListener entered);

    /// One run on the buffers as they are, which need not follow another.
    [[nodiscard]] double run_once(Runnable& runnable) const;

    /// Takes as many samples as more_samples asks for. `guess_us` is the time of an earlier run.
    [[nodiscard]] Timing time(Runnable& runnable, double guess_us, double best_us);

    [[nodiscard]] Timing time_samples(Runnable& runnable, double guess_us, int count);

    /// Takes samples for about `span_us`, and at least one.
    [[nodiscard]] Timing time_for(Runnable& runnable, double guess_us, double span_us);

    /// Each launch's part in the time of them all, from a few runs. Where the launches are many,
    /// those of one kernel count as one.
    [[nodiscard]] std::vector<LaunchShare> launch_shares(Runnable& runnable);

private:
    /// How many samples to add to those taken, when a run takes about `run_us`.
    using MoreSamples = std::function<int(const std::vector<double>& samples_us, double run_us)>;

    [[nodiscard]] int batch_for(double guess_us) const;
    [[nodiscard]] double sample_cost_us(double guess_us) const;
    [[nodiscard]] Timing take(Runnable& runnable, double guess_us, const MoreSamples& more);
    void sample(Runnable& runnable, double guess_us, int count, std::vector<double>& samples_us);

    Backend* backend_;
    Workspace* workspace_;
    StageListener entered_;
    std::size_t renewed_bytes_ = 0;  ///< Restored or overwritten ahead of each run.
    double fastest_us_ = 0;
    std::size_t flush_bytes_ = 0;
    std::unique_ptr<DeviceMemory> flush_;
};

}  // namespace ktune
