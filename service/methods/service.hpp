#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <set>
#include <string>

#include "service/home/upload.hpp"
#include "service/jobs/context.hpp"
#include "service/jobs/scanner.hpp"
#include "service/jobs/scheduler.hpp"
#include "service/jobs/study.hpp"

namespace ktune::service {

/// The daemon without its socket: all that the methods work on.
struct Service : Context {
    Service(Home place, std::filesystem::path worker_program);
    ~Service();

    /// Keeps what a client that has gone had told these Studies.
    void leave_studies(const std::set<std::int64_t>& numbers);

    /// The hashes of the data that Jobs, clients and versions need, less the versions with these
    /// ids. What stored results need is not among them.
    [[nodiscard]] std::set<std::string> data_in_use(
        const std::set<std::string>& without = {}) const;

    FreshUploads fresh_uploads;
    Scanner scanner;
    Scheduler scheduler;
    Studies studies;

    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    std::array<std::atomic<std::int64_t>, 5> lookups{};  ///< By Source.
    std::atomic<std::int64_t> misses = 0;

    /// Ends the daemon once the replies in hand are sent.
    std::function<void()> stop = [] {};
};

}  // namespace ktune::service
