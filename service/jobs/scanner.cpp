#include "service/jobs/scanner.hpp"

#include <fmt/core.h>

namespace ktune::service {

Scanner::Scanner(Context& context)
    : context_(context), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Scanner::request(double age_s) {
    const auto now = std::chrono::steady_clock::now();
    const std::scoped_lock lock(mutex_);
    if (now - last_request_ < std::chrono::duration<double>(age_s)) return;
    last_request_ = now;
    ++requested_;
    changed_.notify_all();
}

void Scanner::wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this, awaited = requested_] { return finished_ >= awaited; });
}

void Scanner::wait_for_first(const std::stop_token& stop) {
    if (scanned()) return;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [this] { return scanned(); });
}

void Scanner::run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return requested_ > finished_; }) &&
           !stop.stop_requested()) {
        const auto number = requested_;
        lock.unlock();
        scan(stop, number);
        lock.lock();
    }
}

void Scanner::scan(const std::stop_token& stop, std::int64_t number) {
    const auto before = context_.store.devices();
    std::vector<Device> present;
    std::string failure;
    try {
        present = list_devices(context_.worker_setup(), stop);
    } catch (const std::exception& error) {
        // A scan that fails once is no proof that the devices are gone.
        present = before->present;
        if (present.empty()) failure = error.what();
        if (!stop.stop_requested())
            context_.log.warning(fmt::format("cannot list the devices: {}", error.what()));
    }
    if (stop.stop_requested()) return;
    if (present != before->present) {
        for (const auto& device : present) {
            context_.log.info(
                fmt::format("found {}, driver {}", device.identity.name, device.identity.driver));
        }
    }
    context_.store.set_devices(std::move(present), std::move(failure), [&] {
        const std::scoped_lock lock(mutex_);
        finished_ = number;
        changed_.notify_all();
    });
}

}  // namespace ktune::service
