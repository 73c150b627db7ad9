#pragma once

#include <csignal>
#include <functional>
#include <thread>

namespace ktune::cli {

/// While it lives, the first Ctrl-C or SIGTERM calls `action` on another thread. A second one ends
/// the program as usual.
class OnInterrupt {
public:
    explicit OnInterrupt(std::function<void()> action);
    ~OnInterrupt();

private:
    sigset_t before_{};
    std::jthread waiter_;
};

}  // namespace ktune::cli
