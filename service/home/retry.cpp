#include "service/home/retry.hpp"

#include <algorithm>
#include <chrono>

namespace ktune::service {
namespace {

constexpr std::chrono::milliseconds first_retry_pause(250);
constexpr std::chrono::milliseconds longest_retry_pause(30'000);

}  // namespace

Retry::~Retry() {
    if (!thread_.joinable()) return;
    thread_.request_stop();
    thread_.join();
    if (pending_) step_();
}

void Retry::request() {
    const std::scoped_lock lock(mutex_);
    pending_ = true;
    if (!thread_.joinable())
        thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
    changed_.notify_all();
}

void Retry::run(const std::stop_token& stop) {
    auto pause = first_retry_pause;
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return pending_; })) {
        changed_.wait_for(lock, stop, pause, [] { return false; });
        if (stop.stop_requested()) return;
        pending_ = false;
        lock.unlock();
        const bool done = step_();
        lock.lock();
        pending_ |= !done;
        pause = done ? first_retry_pause : std::min(2 * pause, longest_retry_pause);
    }
}

}  // namespace ktune::service
