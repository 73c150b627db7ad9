#pragma once

#include <sys/types.h>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/base/descriptor.hpp"

namespace ktune {

struct ChildOptions {
    /// The descriptors of its standard streams, with -1 for /dev/null. It gets no others.
    int input = -1;
    int output = -1;
    int errors = -1;
    /// Changes to our environment. A variable with no value is removed.
    std::map<std::string, std::optional<std::string>> environment;
    /// It gets a process group that is killed with it, so a Ctrl-C does not reach it. It leaves no
    /// core file, and dies with the thread that started it.
    bool contained = false;
    bool low_priority = false;
    /// It keeps all our descriptors, as under a shell. Only an `output` other than -1 applies.
    bool inherits_descriptors = false;
};

/// A running program, which is killed with this object.
class Child {
public:
    /// Uses no shell. A bare name is looked for in `PATH`. Throws Error if it cannot be started.
    Child(const std::vector<std::string>& words, const ChildOptions& options);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() { kill(); }

    /// Waits for its end, and returns the status that `waitpid` gives.
    int wait();

    /// Whether it ends by itself within `limit`. It is left running if it does not.
    [[nodiscard]] bool ends_within(std::chrono::duration<double> limit) const;

    /// Does nothing once it has been waited for.
    void send(int signal) const;

    /// Ends it, unless it has ended, and returns the same status as `wait`.
    int kill();

private:
    pid_t pid_ = 0;  ///< 0 once `status_` is known.
    int status_ = 0;
    bool contained_;
};

/// Makes `ours` one end of a new connection, and returns the other, for a Child's stream.
[[nodiscard]] Descriptor connect_pair(Descriptor& ours);

/// "ended with status 1" or "died of signal 9 (Killed)", for what Child::wait returns.
[[nodiscard]] std::string ending_text(int status);

}  // namespace ktune
