#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>

#include "service/tuning/tuner.hpp"
#include "tuner/base/clock.hpp"
#include "tuner/base/descriptor.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::tuning {

/// Unwinds a tuning whose stop was requested.
struct Stopped {};

/// The worker died, or passed its time limit. The message says how.
class WorkerLost : public Error {
public:
    WorkerLost(const std::string& message, Status status) : Error(message), status(status) {}

    Status status;  ///< `crashed` or `timeout`
};

/// Hears the stage that a worker enters, an empty one at first, and gives its limit in seconds.
using StageLimit = std::function<double(const std::string& stage)>;

/// A running ktune-worker. It is killed with this object, and with the thread that made it.
class WorkerProcess {
public:
    explicit WorkerProcess(const WorkerSetup& setup, bool low_priority = false);
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;
    ~WorkerProcess();

    /// The result of a request, or the worker's own InputError or Error. After Stopped or
    /// WorkerLost the process is of no more use.
    Json call(const Json& request, const StageLimit& limit, const std::stop_token& stop);
    Json call(const Json& request, double limit_s, const std::stop_token& stop);

private:
    /// Moves bytes each way until some have come, or the deadline has passed (false).
    bool exchange(Clock::time_point deadline, const std::stop_token& stop);
    void read_printed();
    [[noreturn]] void report_death();

    pid_t pid_ = 0;
    Descriptor socket_;
    Descriptor errors_;
    Descriptor wake_;
    std::string unsent_;
    std::string unread_;
    std::string printed_;  ///< The end of its stderr during this request.
    std::string stage_;
};

}  // namespace ktune::tuning
