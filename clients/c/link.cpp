#include "clients/c/link.hpp"

#include <system_error>

namespace ktune {
namespace {

/// After a failure, so that a daemon that keeps failing slowly takes little of a hot loop's time.
constexpr std::chrono::seconds quiet_spell(2);

/// Whether asking again would give the same error until the generation changes.
bool is_lasting(const RpcError& error) {
    return error.code == ErrorCode::bad_input ? error.kind != "limit" : error.kind == "no_devices";
}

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
    if (connected() && !generation_.mapped() && !generation_.follow_file()) generation_.raise();
}

template <class Step>
bool Link::attempt(const Step& step) {
    if (!connected()) return false;
    try {
        step();
        snapshot_.reset();
        return true;
    } catch (const RpcError& error) {
        give_up(error.what(), false);
    } catch (const std::system_error& error) {
        give_up(error.code().message(), channel_ && error.code() == std::errc::timed_out);
    } catch (const Json::exception&) {
        give_up("its reply breaks the protocol", false);
    }
    return false;
}

ktune_answer Link::ask(const Json& params) {
    ktune_answer answer;
    const bool answered = attempt([&] {
        try {
            answer = read_answer(call_daemon("get", params));
        } catch (const RpcError& error) {
            if (!is_lasting(error)) throw;
            answer = no_answer(error.kind, error.what());
        }
    });
    if (answered) return answer;
    answer = snapshot().find(params);
    if (!answer.error.empty()) {
        answer.error.insert(
            0, "no daemon answers at " + home_.socket.string() + " (" + trouble_ + "); ");
    }
    return answer;
}

Names Link::kernels(const std::string& prefix) {
    Names names;
    const bool answered = attempt([&] {
        const auto listed = call_daemon("kernels", Json::object());
        for (const auto& kernel : listed.at("kernels")) {
            if (std::string name = kernel.at("name"); name.starts_with(prefix)) {
                names.insert(std::move(name));
            }
        }
    });
    return answered ? names : snapshot().kernels(prefix);
}

std::filesystem::path Link::origin() const {
    return connected() ? home_.socket : home_.snapshot();
}

void Link::connect(Deadline deadline) {
    channel_.emplace(home_.socket, deadline);
    generation_.follow_file();
}

Json Link::call_daemon(std::string_view method, const Json& params) {
    const auto deadline = std::chrono::steady_clock::now() + timeout_;
    try {
        return channel_->call(method, params, deadline);
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::timed_out) throw;
    }
    // The connection may be to a daemon that has since been replaced.
    connect(deadline);
    return channel_->call(method, params, deadline);
}

void Link::give_up(const std::string& cause, bool hung) {
    trouble_ = cause;
    hung_ = hung;
    if (!hung) channel_.reset();
    quiet_until_ = std::chrono::steady_clock::now() + quiet_spell;
}

Snapshot& Link::snapshot() {
    std::error_code absent;
    const auto time = std::filesystem::last_write_time(home_.snapshot(), absent);
    const auto generation = generation_.read();
    if (!snapshot_ || time != snapshot_time_ || generation != snapshot_generation_) {
        snapshot_.emplace(std::make_shared<const SnapshotText>(home_.snapshot()));
        snapshot_time_ = time;
        snapshot_generation_ = generation;
    }
    return *snapshot_;
}

}  // namespace ktune
