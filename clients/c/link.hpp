#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "clients/c/answer.hpp"
#include "clients/c/generation.hpp"
#include "clients/c/snapshot.hpp"
#include "service/protocol/channel.hpp"
#include "service/protocol/location.hpp"

namespace ktune {

/// The way to one home's Answers: its daemon while that answers, and else its snapshot. A daemon
/// that hangs costs one time-out, and is not waited for again until it shows a sign of life.
class Link {
public:
    Link(const Home& home, std::chrono::milliseconds timeout);

    [[nodiscard]] const Generation& generation() const { return generation_; }

    /// Connects if the daemon has come or come back. Never waits.
    void revive();

    /// For Answers that are not `current`: raises the generation if asking again may pay.
    void poll();

    [[nodiscard]] bool connected() const { return channel_ && !hung_; }

    /// Whether the generation will show every change to the Answers given now.
    [[nodiscard]] bool current() const { return connected() && generation_.mapped(); }

    /// The Answer to the params of a `get`.
    [[nodiscard]] ktune_answer ask(const Json& params);

    [[nodiscard]] Names kernels(const std::string& prefix);

    /// The file that Answers come from now.
    [[nodiscard]] std::filesystem::path origin() const;

private:
    /// Whether `step`, which calls the daemon, was run and succeeded.
    template <class Step>
    [[nodiscard]] bool attempt(const Step& step);

    void connect(Deadline deadline);
    [[nodiscard]] Json call_daemon(std::string_view method, const Json& params);
    void give_up(const std::string& cause, bool hung);
    [[nodiscard]] Snapshot& snapshot();

    Home home_;
    std::chrono::milliseconds timeout_;
    Generation generation_;
    std::optional<Channel> channel_;
    bool hung_ = false;    ///< The channel still owes a reply.
    std::string trouble_;  ///< Why it is not connected.
    Deadline quiet_until_;
    std::optional<Snapshot> snapshot_;
    std::filesystem::file_time_type snapshot_time_;
    std::uint64_t snapshot_generation_ = 0;
};

}  // namespace ktune
