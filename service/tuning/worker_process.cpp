#include "service/tuning/worker_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>
#include <system_error>

namespace ktune::tuning {
namespace {

constexpr std::size_t kept_printed_bytes = 1000;

[[noreturn]] void fail_start(const WorkerSetup& setup) {
    throw Error(fmt::format("cannot start {}: {}", setup.program.string(),
                            std::generic_category().message(errno)));
}

/// Runs between fork and exec, so it calls only what is safe in a signal handler.
[[noreturn]] void become_worker(const WorkerSetup& setup, pid_t parent, int socket, int errors,
                                bool low_priority) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    // A Ctrl-C meant for the daemon must not look like a Config's crash.
    setpgid(0, 0);
    if (low_priority) setpriority(PRIO_PROCESS, 0, 19);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(socket, STDIN_FILENO);
    dup2(socket, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execl(setup.program.c_str(), setup.program.c_str(), setup.cache.c_str(), nullptr);
    _exit(127);
}

[[noreturn]] void throw_reported(const Json& error) {
    const std::string message = error.at("message");
    const std::string kind = error.at("kind");
    if (error.at("input").get<bool>()) throw InputError(message, kind);
    throw Error(message, kind);
}

std::string during(const std::string& stage) {
    if (stage == "warming") return " in the first run";
    return stage.empty() ? "" : " while " + stage;
}

}  // namespace

WorkerProcess::WorkerProcess(const WorkerSetup& setup, bool low_priority)
    : wake_(eventfd(0, EFD_CLOEXEC)) {
    if (!wake_ || access(setup.program.c_str(), X_OK) != 0) fail_start(setup);
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_start(setup);
    socket_ = Descriptor(ends[0]);
    const Descriptor their_socket(ends[1]);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_start(setup);
    errors_ = Descriptor(ends[0]);
    const Descriptor their_errors(ends[1]);

    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) fail_start(setup);
    if (pid_ == 0) {
        become_worker(setup, parent, their_socket.get(), their_errors.get(), low_priority);
    }
}

WorkerProcess::~WorkerProcess() {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    kill(-pid_, SIGKILL);  // A driver may have a linker running.
    TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

Json WorkerProcess::call(const Json& request, double limit_s, const std::stop_token& stop) {
    return call(
        request, [&](const std::string&) { return limit_s; }, stop);
}

Json WorkerProcess::call(const Json& request, const StageLimit& limit,
                         const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { eventfd_write(wake_.get(), 1); });
    unsent_ = request.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
    printed_.clear();
    stage_.clear();
    while (true) {
        const double limit_s = limit(stage_);
        const auto deadline = Clock::now() + std::chrono::milliseconds(std::llround(limit_s * 1e3));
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

bool WorkerProcess::exchange(Clock::time_point deadline, const std::stop_token& stop) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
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
    int status = 0;
    kill(-pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
    pid_ = 0;
    read_printed();
    auto message = WIFSIGNALED(status)
                       ? fmt::format("the worker died of signal {} ({})", WTERMSIG(status),
                                     strsignal(WTERMSIG(status)))
                       : fmt::format("the worker ended with status {}", WEXITSTATUS(status));
    message += during(stage_);
    // The cut may have split a character, and a kernel can print any bytes.
    std::erase_if(printed_, [](char byte) { return static_cast<signed char>(byte) <= 0; });
    printed_.erase(printed_.find_last_not_of(" \n") + 1);
    throw WorkerLost(printed_.empty() ? message : message + '\n' + printed_, Status::crashed);
}

}  // namespace ktune::tuning
