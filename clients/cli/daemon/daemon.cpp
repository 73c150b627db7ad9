#include "clients/cli/daemon/daemon.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "clients/cli/daemon/programs.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "service/protocol/environment.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/text.hpp"

namespace ktune::cli {
namespace {

constexpr std::chrono::seconds hello_limit(10);
constexpr std::chrono::milliseconds stop_limit(60'000);
constexpr std::size_t upload_chunk_bytes = 3 << 18;

/// Whether a failure to connect means only that no daemon is there.
bool means_absent(const std::error_code& code) {
    return code == std::errc::no_such_file_or_directory || code == std::errc::connection_refused ||
           code == std::errc::connection_reset || code == std::errc::broken_pipe ||
           code == std::errc::not_a_directory;
}

std::string environment_difference(const std::map<std::string, std::string>& theirs) {
    const auto ours = device_environment();
    auto both = ours;
    both.insert(theirs.begin(), theirs.end());
    std::string text;
    for (const auto& variable : both) {
        const auto& name = variable.first;
        const auto setting = [&](const auto& variables) {
            return variables.contains(name) ? '"' + variables.at(name) + '"' : "unset";
        };
        if (setting(ours) == setting(theirs)) continue;
        text += fmt::format("{} is {} here, but {} in the daemon; ", name, setting(ours),
                            setting(theirs));
    }
    return text.empty() ? text : text + "it may see other devices";
}

void start_own_daemon(const Home& home) {
    if (const char* named = std::getenv("KTUNE_SOCKET"); named != nullptr && *named != '\0') {
        throw Error(fmt::format("no daemon answers at {}; start one there, or unset KTUNE_SOCKET",
                                home.socket.string()));
    }
    const auto started = run_to_end({program_beside("ktuned"), "--detach"});
    if (started.status != 0) throw Error("the daemon did not start: " + started.text);
}

}  // namespace

Daemon::Daemon(const std::filesystem::path& socket, Deadline deadline)
    : socket_(socket), channel_(socket, deadline) {
    const auto hello = channel_.call("hello", Json::object(), deadline);
    hello.at("version").get_to(version_);
    hello.at("pid").get_to(pid_);
    if (hello.at("protocol") != protocol_version) {
        throw Error(
            fmt::format("the daemon at {} is ktuned {}, which ktune {} cannot talk to; "
                        "end it with `kill {}`",
                        socket.string(), version_, KTUNE_VERSION, pid_));
    }
    other_environment_ = environment_difference(hello.at("environment"));
}

void Daemon::tell_of_environment() const {
    if (other_environment_.empty()) return;
    tell(
        fmt::format("ktune: warning: {}. After `ktune stop`, the next command starts a daemon "
                    "with its own environment.",
                    printable(other_environment_)));
}

std::optional<Daemon> Daemon::find(const std::filesystem::path& socket) {
    try {
        return Daemon(socket, std::chrono::steady_clock::now() + hello_limit);
    } catch (const std::system_error& error) {
        if (means_absent(error.code())) return std::nullopt;
        if (error.code() == std::errc::timed_out) {
            throw Error(
                fmt::format("the daemon at {} gave no reply in {} s; is its process stopped?",
                            socket.string(), hello_limit.count()));
        }
        throw Error(
            fmt::format("cannot connect to {}: {}", socket.string(), error.code().message()));
    }
}

Daemon Daemon::start() {
    const auto home = user_home();
    auto daemon = find(home.socket);
    if (!daemon) {
        start_own_daemon(home);
        daemon = find(home.socket);
    }
    if (!daemon) throw Error("the daemon ended as soon as it started; see " + home.log().string());
    daemon->tell_of_environment();
    return std::move(*daemon);
}

Json Daemon::call(std::string_view method, const Json& params,
                  const std::function<void(const Json&)>& notified) {
    try {
        return channel_.call(method, params, no_deadline, notified);
    } catch (const std::system_error&) {
        throw Error(
            "the daemon went away; Jobs that it had not finished resume when it next starts",
            "disconnected");
    }
}

Json Daemon::call(std::string_view method) {
    return call(method, Json::object());
}

void Daemon::send_chunks(std::istream& content) {
    std::string chunk(upload_chunk_bytes, '\0');
    while (!content.eof()) {
        content.read(chunk.data(), std::ssize(chunk));
        if (content.bad()) throw Error(fmt::format("cannot read data: {}", std::strerror(errno)));
        const auto data = to_base64(std::string_view(chunk).substr(0, content.gcount()));
        call("upload", {{"data", data}});
    }
}

std::string Daemon::upload(const std::filesystem::path& file) {
    std::ifstream content(file, std::ios::binary);
    if (!content) throw InputError(fmt::format("{}: {}", file.string(), std::strerror(errno)));
    send_chunks(content);
    return call("upload", {{"data", ""}, {"last", true}}).at("hash");
}

void Daemon::stop() {
    const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    call("stop");
    pollfd ended{.fd = process.get(), .events = POLLIN};
    if (process && poll(&ended, 1, stop_limit.count()) == 0) {
        throw Error(fmt::format("the daemon (pid {}) has not ended yet", pid_));
    }
}

}  // namespace ktune::cli
