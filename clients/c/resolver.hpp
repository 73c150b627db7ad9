#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "clients/c/link.hpp"

namespace ktune {

struct ResolverOptions {
    std::vector<Home> homes;                       ///< In the order that they are asked.
    std::shared_ptr<const SnapshotText> snapshot;  ///< Answers in place of the homes.
    std::chrono::milliseconds timeout{100};
    bool debug = false;
};

/// `snapshot` stands in for the one that the environment may name.
[[nodiscard]] ResolverOptions options_from_environment(
    std::shared_ptr<const SnapshotText> snapshot = {});

/// Finds the best Answer among the homes. Threads may share it, and it survives a fork.
class Resolver {
public:
    struct Resolved {
        ktune_answer answer;
        std::uint64_t generation = 0;
        bool provisional = false;  ///< It may change with no sign but from `poll`.
    };

    explicit Resolver(ResolverOptions options);
    Resolver(const Resolver&) = delete;
    Resolver& operator=(const Resolver&) = delete;
    ~Resolver();

    [[nodiscard]] const ResolverOptions& options() const { return options_; }

    /// Stands still for as long as every Answer does. Takes no lock and makes no system call.
    [[nodiscard]] std::uint64_t generation() const { return session_.load()->generation(); }

    /// Looks for a daemon that has come, a few times a second at most. Never waits.
    void poll();

    /// To be held around `resolve`.
    [[nodiscard]] std::unique_lock<std::mutex> lock();

    [[nodiscard]] Resolved resolve(const Json& params);

    /// The names with that prefix in all the homes. Takes the lock itself.
    [[nodiscard]] Names kernels(const std::string& prefix);

    /// `LocalRule::call` on the options' snapshot, if there is one. Takes the lock itself.
    [[nodiscard]] Json call(std::string_view method, const Json& params);

    /// Writes a line on stderr, if the options ask for that.
    void explain(const std::string& line) const;

private:
    /// What one process may not share with another. A child of fork makes its own and leaves its
    /// parent's untouched, since a thread that it has not inherited may have been changing that.
    struct Session {
        Session(const ResolverOptions& options, const Session* parent);

        [[nodiscard]] std::uint64_t generation() const {
            auto sum = first_generation;
            for (const auto& link : links) sum += link->generation().read();
            return sum;
        }

        pid_t process;
        const Session* inherited;
        std::uint64_t first_generation;
        std::mutex mutex;
        std::vector<std::unique_ptr<Link>> links;
        std::optional<Snapshot> frozen;
    };

    [[nodiscard]] Session& own_session();
    void explain(const Json& params, const std::filesystem::path& origin,
                 const ktune_answer& answer) const;

    ResolverOptions options_;
    std::atomic<Session*> session_;
    std::atomic<std::chrono::nanoseconds> next_poll_;
};

}  // namespace ktune
