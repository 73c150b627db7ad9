#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>

#include <filesystem>
#include <optional>
#include "tuner/base/child.hpp"
#include "tuner/base/descriptor.hpp"
#include "tuner/base/error.hpp"
#include "tuner/plan/json.hpp"

namespace ktune {

/// Unwinds a request whose stop was requested.
struct Stopped {};

/// The worker died, or passed its time limit. The message says how.
class WorkerLost : public Error {
public:
    WorkerLost(const std::string& message, Status status, bool killed = false)
        : Error(message), status(status), killed(killed) {}

    Status status;  ///< `crashed` or `timeout`
    bool killed;    ///< By a signal that a person or the system sends, and that no kernel causes.
};

/// Hears the stage that a worker enters, an empty one at first, and gives its limit in seconds.
using StageLimit = std::function<double(const std::string& stage)>;

inline constexpr double default_build_limit_s = 180;

/// The limit of a stage, in seconds, where one run of a Config may take `run_limit_s`. The first
/// run gets longer, since a driver may compile in it: on a CPU, the longer the more a build of this
/// Config is expected to take (`compile_s`).
[[nodiscard]] double stage_limit_s(const std::string& stage, double run_limit_s, bool is_cpu,
                                   double compile_s = 0,
                                   double build_limit_s = default_build_limit_s);

struct WorkerOptions {
    bool low_priority = false;
    /// What kernels and drivers print goes to our standard error. Otherwise only its end is kept,
    /// for the message of a crash.
    bool shows_output = false;
    /// The drivers keep their caches in the worker's folder, even where the user has named others.
    bool own_caches = false;
};

/// A running ktune-worker, whose requests service/worker/messages.hpp lists. It is killed with this
/// object, and with the thread that made it.
class WorkerProcess {
public:
    WorkerProcess(const std::filesystem::path& program, const std::filesystem::path& cache,
                  WorkerOptions options = {});

    /// The result of a request, or the worker's own InputError or Error. After Stopped or
    /// WorkerLost the process is of no more use.
    Json call(const Json& request, const StageLimit& limit, const std::stop_token& stop);
    Json call(const Json& request, double limit_s, const std::stop_token& stop);

private:
    /// Moves bytes each way until some have come, or the deadline has passed (false).
    bool exchange(std::chrono::steady_clock::time_point deadline, const std::stop_token& stop);
    void read_printed();
    [[noreturn]] void report_death();

    Descriptor socket_;
    Descriptor errors_;
    Descriptor wake_;
    std::string unsent_;
    std::string unread_;
    std::string printed_;  ///< The end of its stderr during this request.
    std::string stage_;
    std::optional<Child> child_;
};

}  // namespace ktune
