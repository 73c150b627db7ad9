#include "service/worker/client/worker_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <csignal>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <system_error>
#include "tuner/base/json/text.hpp"

namespace ktune {
namespace {

constexpr std::size_t kept_printed_bytes = 1000;

/// For the worker's own work, which no Config can make endless.
constexpr double housekeeping_limit_s = 1800;

[[noreturn]] void fail_start() {
    throw Error("cannot start a worker: " + std::generic_category().message(errno));
}

[[noreturn]] void throw_reported(const Json& error) {
    const std::string message = error.at("message");
    const std::string kind = error.at("kind");
    if (error.at("input").get<bool>()) throw InputError(message, kind);
    throw Error(message, kind);
}

bool comes_from_outside(int signal) {
    constexpr std::array own{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    return std::ranges::count(own, signal) == 0;
}

std::string during(const std::string& stage) {
    if (stage == "warming") return " in the first run";
    return stage.empty() ? "" : " while " + stage;
}

}  // namespace

double stage_limit_s(const std::string& stage, double run_limit_s, bool is_cpu, double compile_s,
                     double build_limit_s) {
    if (stage == "building") return build_limit_s;
    // The worker reports its runs in stretches of 0.1 s.
    if (stage == "running") return run_limit_s + 0.5;
    if (stage != "warming") return housekeeping_limit_s;
    return run_limit_s + std::min(build_limit_s, is_cpu ? std::max(4 * compile_s, 8.0) : 2);
}

WorkerProcess::WorkerProcess(const std::filesystem::path& program,
                             const std::filesystem::path& cache, WorkerOptions options)
    : wake_(eventfd(0, EFD_CLOEXEC)) {
    if (!wake_) fail_start();
    if (!std::filesystem::exists(program)) {
        throw Error(
            fmt::format("{} is missing; if ktune was removed or moved, run `ktune stop`, "
                        "and the next command starts a new daemon",
                        program.string()));
    }
    const auto socket = connect_pair(socket_);
    const auto errors = options.shows_output ? Descriptor() : connect_pair(errors_);
    const auto own_caches = options.own_caches ? std::optional<std::string>("1") : std::nullopt;
    // A Ctrl-C that is meant for us must not look like a Config's crash, and a driver may leave a
    // linker running, so the worker is contained.
    child_.emplace(std::vector<std::string>{program, cache},
                   ChildOptions{.input = socket.get(),
                                .output = socket.get(),
                                .errors = errors ? errors.get() : STDERR_FILENO,
                                .environment = {{"KTUNE_OWN_CACHES", own_caches}},
                                .contained = true,
                                .low_priority = options.low_priority});
}

Json WorkerProcess::call(const Json& request, double limit_s, const std::stop_token& stop) {
    return call(
        request, [&](const std::string&) { return limit_s; }, stop);
}

Json WorkerProcess::call(const Json& request, const StageLimit& limit,
                         const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { eventfd_write(wake_.get(), 1); });
    unsent_ = to_json_text(request) + '\n';
    printed_.clear();
    stage_.clear();
    while (true) {
        const double limit_s = limit(stage_);
        const auto deadline = std::chrono::steady_clock::now() +
                              std::chrono::milliseconds(std::llround(std::min(limit_s, 1e9) * 1e3));
        while (unread_.find('\n') == std::string::npos) {
            if (exchange(deadline, stop)) continue;
            throw WorkerLost(fmt::format("no end after {:.3g} s{}", limit_s, during(stage_)),
                             Status::timeout);
        }
        const auto end = unread_.find('\n');
        auto message = Json::parse(std::string_view(unread_).substr(0, end), nullptr, false);
        unread_.erase(0, end + 1);
        if (message.contains("result")) return std::move(message["result"]);
        if (message.contains("error")) throw_reported(message["error"]);
        if (!message.contains("stage")) {
            throw WorkerLost("the worker's reply was garbled" + during(stage_), Status::crashed);
        }
        stage_ = message["stage"];
    }
}

bool WorkerProcess::exchange(std::chrono::steady_clock::time_point deadline,
                             const std::stop_token& stop) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    std::array<pollfd, 3> watched{{
        {socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0},
        {errors_.get(), POLLIN, 0},
        {wake_.get(), POLLIN, 0},
    }};
    poll(watched.data(), watched.size(),
         static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000)));
    if (stop.stop_requested()) throw Stopped{};
    // The stop of an earlier request may have come just as that one ended.
    if (eventfd_t count = 0; watched[2].revents != 0) eventfd_read(wake_.get(), &count);
    if (watched[1].revents != 0) read_printed();
    if ((watched[0].revents & POLLOUT) != 0) {
        const auto sent =
            send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent > 0) unsent_.erase(0, sent);
    }
    if ((watched[0].revents & ~POLLOUT) == 0) return left.count() > 0;
    std::array<char, 16384> bytes{};
    const auto got = recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (got <= 0) report_death();
    unread_.append(bytes.data(), got);
    return true;
}

void WorkerProcess::read_printed() {
    std::array<char, 16384> bytes{};
    const auto got = recv(errors_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (got == 0) errors_ = Descriptor();
    if (got <= 0) return;
    printed_.append(bytes.data(), got);
    printed_.erase(0, printed_.size() - std::min(printed_.size(), kept_printed_bytes));
}

void WorkerProcess::report_death() {
    const int status = child_->kill();
    read_printed();
    const auto message = "the worker " + ending_text(status) + during(stage_);
    // The cut may have split a character, and a kernel can print any bytes.
    std::erase_if(printed_, [](char byte) { return static_cast<signed char>(byte) <= 0; });
    printed_.erase(printed_.find_last_not_of(" \n") + 1);
    throw WorkerLost(printed_.empty() ? message : message + '\n' + printed_, Status::crashed,
                     WIFSIGNALED(status) && comes_from_outside(WTERMSIG(status)));
}

}  // namespace ktune
