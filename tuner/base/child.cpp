#include "tuner/base/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>
#include "tuner/base/descriptor.hpp"
#include "tuner/base/error.hpp"

namespace ktune {
namespace {

/// Where a child writes `errno` if it cannot become the program.
constexpr int report_descriptor = STDERR_FILENO + 1;

std::vector<char*> null_ended(const std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t at = 0; at < words.size(); ++at)
        pointers[at] = const_cast<char*>(words[at].c_str());
    return pointers;
}

std::vector<std::string> child_environment(const ChildOptions& options) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string name(*entry, std::strcspn(*entry, "="));
        if (!options.environment.contains(name)) entries.emplace_back(*entry);
    }
    for (const auto& [name, value] : options.environment) {
        if (value) entries.push_back(name + '=' + *value);
    }
    return entries;
}

/// Runs between fork and exec, so it calls only what is safe in a signal handler. Returns the
/// number that `report` then has.
int set_up_child(const ChildOptions& options, pid_t parent, int report) {
    if (options.contained) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) _exit(1);
        setpgid(0, 0);
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
    }
    if (options.low_priority) setpriority(PRIO_PROCESS, 0, 19);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (options.inherits_descriptors) {
        if (options.output >= 0) dup2(options.output, STDOUT_FILENO);
        return report;
    }
    // Each is first copied out of the way, since it may have the number that another is to get.
    std::array kept{options.input, options.output, options.errors, report};
    for (int& number : kept) {
        number =
            fcntl(number < 0 ? open("/dev/null", O_RDWR) : number, F_DUPFD, report_descriptor + 1);
    }
    for (int number = 0; number <= report_descriptor; ++number) dup2(kept[number], number);
    fcntl(report_descriptor, F_SETFD, FD_CLOEXEC);
    closefrom(report_descriptor + 1);
    return report_descriptor;
}

}  // namespace

Child::Child(const std::vector<std::string>& words, const ChildOptions& options)
    : contained_(options.contained) {
    const auto failure = [&](int cause) {
        return Error(fmt::format("cannot run {}: {}", words[0], std::strerror(cause)));
    };
    std::signal(SIGCHLD, SIG_DFL);  // If our caller ignores it, waitpid gives no status.
    const auto environment = child_environment(options);
    const auto variables = null_ended(environment);
    const auto arguments = null_ended(words);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw failure(errno);
    const Descriptor report(ends[0]);
    Descriptor their_report(ends[1]);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw failure(errno);
    if (pid_ == 0) {
        const int report_number = set_up_child(options, parent, their_report.get());
        execvpe(arguments[0], arguments.data(), variables.data());
        const int cause = errno;
        _exit(write(report_number, &cause, sizeof cause) < 0 ? 126 : 127);
    }
    their_report = Descriptor();
    int cause = 0;
    if (TEMP_FAILURE_RETRY(read(report.get(), &cause, sizeof cause)) <= 0) return;
    wait();
    throw failure(cause);
}

int Child::wait() {
    if (pid_ == 0) return status_;
    // Until it is reaped, no other process can take the number of its group.
    siginfo_t end{};
    TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &end, WEXITED | WNOWAIT));
    if (contained_) ::kill(-pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, &status_, 0));
    pid_ = 0;
    return status_;
}

bool Child::ends_within(std::chrono::duration<double> limit) const {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    siginfo_t end{};
    while (pid_ != 0 && waitid(P_PID, pid_, &end, WEXITED | WNOWAIT | WNOHANG) == 0 &&
           end.si_pid == 0) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

void Child::send(int signal) const {
    if (pid_ != 0) ::kill(pid_, signal);
}

int Child::kill() {
    send(SIGKILL);
    return wait();
}

Descriptor connect_pair(Descriptor& ours) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
    ours = Descriptor(ends[0]);
    return Descriptor(ends[1]);
}

std::string ending_text(int status) {
    if (!WIFSIGNALED(status)) return fmt::format("ended with status {}", WEXITSTATUS(status));
    return fmt::format("died of signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace ktune
