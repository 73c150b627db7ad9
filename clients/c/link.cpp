#include "clients/c/link.hpp"

#include <system_error>

namespace ktune {
namespace {

/// After a failure, so that a daemon that keeps failing slowly takes little of a hot loop's time.
constexpr std::chrono::seconds quiet_spell(2);

}  // namespace

Link::Link(const Home& home, std::chrono::milliseconds timeout)
    : home_(home), timeout_(timeout), generation_(home.generation()) {}

void Link::revive() {
    if (connected() || (hung_ && !channel_->readable())) return;
    hung_ = false;
    channel_.reset();
    try {
        // Most machines lack one of the two daemons, and this is cheaper than an exception.
        if (access(home_.socket.c_str(), F_OK) == 0) {
            connect(std::chrono::steady_clock::now());
            generation_.raise();
            return;
        }
        trouble_ = std::generic_category().message(errno);
    } catch (const std::system_error& error) {
        trouble_ = error.code().message();
    }
    generation_.follow_file();
}

void Link::poll() {
    if (std::chrono::steady_clock::now() < quiet_until_) return;
    revive();
    if (connected() && !generation_.mapped()) {
        generation_.follow_file();
        generation_.raise();
    }
}

ktune_answer Link::ask(const Json& params) {
    if (!connected()) return ask_snapshot(params);
    try {
        auto answer = read_answer(call_daemon(params));
        snapshot_.reset();
        return answer;
    } catch (const RpcError& error) {
        const bool final = error.code == ErrorCode::bad_input && error.kind != "limit";
        if (final || error.kind == "no_devices") return no_answer(error.kind, error.what());
        give_up(error.what(), false);
    } catch (const std::system_error& error) {
        give_up(error.code().message(), channel_ && error.code() == std::errc::timed_out);
    } catch (const Json::exception&) {
        give_up("its reply is no Answer", false);
    }
    return ask_snapshot(params);
}

std::filesystem::path Link::origin() const {
    return connected() ? home_.socket : home_.snapshot();
}

void Link::connect(Deadline deadline) {
    channel_.emplace(home_.socket, deadline);
    generation_.follow_file();
}

Json Link::call_daemon(const Json& params) {
    const auto deadline = std::chrono::steady_clock::now() + timeout_;
    try {
        return channel_->call("get", params, deadline);
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::timed_out) throw;
    }
    // The connection may be to a daemon that has since been replaced.
    connect(deadline);
    return channel_->call("get", params, deadline);
}

void Link::give_up(const std::string& cause, bool hung) {
    trouble_ = cause;
    hung_ = hung;
    if (!hung) channel_.reset();
    quiet_until_ = std::chrono::steady_clock::now() + quiet_spell;
}

ktune_answer Link::ask_snapshot(const Json& params) {
    std::error_code absent;
    const auto time = std::filesystem::last_write_time(home_.snapshot(), absent);
    const auto generation = generation_.read();
    if (!snapshot_ || time != snapshot_time_ || generation != snapshot_generation_) {
        snapshot_.emplace(home_.snapshot());
        snapshot_time_ = time;
        snapshot_generation_ = generation;
    }
    auto answer = snapshot_->find(params);
    if (!answer.error.empty()) {
        answer.error = "no daemon answers at " + home_.socket.string() + " (" + trouble_ + "); " +
                       answer.error;
    }
    return answer;
}

}  // namespace ktune
