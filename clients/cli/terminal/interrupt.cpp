#include "clients/cli/terminal/interrupt.hpp"

#include <pthread.h>

#include <exception>

#include "clients/cli/terminal/terminal.hpp"

namespace ktune::cli {
namespace {

sigset_t interrupt_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

void await_interrupt(const std::stop_token& stop, const std::function<void()>& action) {
    const auto signals = interrupt_signals();
    const timespec tick{.tv_nsec = 20'000'000};
    while (sigtimedwait(&signals, nullptr, &tick) < 0) {
        if (stop.stop_requested()) return;
    }
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    try {
        action();
    } catch (const std::exception& error) {
        tell(std::string("ktune: ") + error.what());
    }
    while (!stop.stop_requested()) nanosleep(&tick, nullptr);
}

}  // namespace

OnInterrupt::OnInterrupt(std::function<void()> action) {
    const auto signals = interrupt_signals();
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
    waiter_ = std::jthread(await_interrupt, std::move(action));
}

OnInterrupt::~OnInterrupt() {
    waiter_ = {};
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

}  // namespace ktune::cli
