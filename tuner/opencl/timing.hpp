#pragma once

#include <memory>
#include <vector>

#include "tuner/opencl/launcher.hpp"
#include "tuner/trial/backend.hpp"

/// The two ways to time runs, on an in-order queue with profiling.
namespace ktune {

/// Whether the times of events go with the host's clock. Some drivers give constants, or another
/// unit than nanoseconds. It takes a few milliseconds, and the machine's load does not change it.
[[nodiscard]] bool has_working_timer(cl_context context, cl_command_queue queue);

/// Enqueues `runs` runs, and does not wait for them.
[[nodiscard]] std::unique_ptr<TimedRuns> time_by_events(cl_command_queue queue, Launcher& launcher,
                                                        int runs);

/// Waits for the queue before and after the runs, so the time includes launching and waking.
[[nodiscard]] std::unique_ptr<TimedRuns> time_by_host(cl_command_queue queue, Launcher& launcher,
                                                      int runs);

/// Runs once, in either way, and gives each launch's time in microseconds.
[[nodiscard]] std::vector<double> time_each_launch(cl_command_queue queue, const Launcher& launcher,
                                                   bool by_host);

}  // namespace ktune
