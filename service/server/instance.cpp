#include "service/server/instance.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <systemd/sd-daemon.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "service/protocol/address.hpp"
#include "service/protocol/channel.hpp"

namespace ktune::service {
namespace {

constexpr std::chrono::seconds longest_handover(30);

[[noreturn]] void fail_instance(const char* doing, const std::filesystem::path& path) {
    throw Error(fmt::format("cannot {} {}: {}", doing, path.string(),
                            std::generic_category().message(errno)));
}

void make_folder(const std::filesystem::path& folder, bool system) {
    std::error_code error;
    if (create_directories(folder, error) && !system)
        permissions(folder, std::filesystem::perms::owner_all);
    if (error)
        throw Error(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
}

std::optional<pid_t> answering_daemon(const std::filesystem::path& socket) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    try {
        return Channel(socket, deadline)
            .call("hello", Json::object(), deadline)
            .at("pid")
            .get<pid_t>();
    } catch (const std::system_error&) {
        return std::nullopt;
    }
}

std::string host_name() {
    utsname host{};
    uname(&host);
    return host.nodename;
}

}  // namespace

Instance::Instance(const Home& home, bool system) {
    make_folder(home.state, system);
    make_folder(home.cache, system);
    lock(home);
    if (sd_listen_fds(1) >= 1) {
        listener_ = Descriptor(SD_LISTEN_FDS_START);
    } else {
        listen_at(home.socket, system);
    }
}

Instance::~Instance() {
    // Once the home has been deleted, the socket there may be another daemon's.
    struct stat own {};
    struct stat there {};
    if (fstat(own_socket_file_.get(), &own) == 0 && lstat(own_socket_.c_str(), &there) == 0 &&
        own.st_dev == there.st_dev && own.st_ino == there.st_ino) {
        unlink(own_socket_.c_str());
    }
}

void Instance::lock(const Home& home) {
    // Whoever can read the file can hold the lock, so it is the daemon's user's alone.
    lock_ = Descriptor(open(home.lock().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!lock_) fail_instance("open", home.lock());
    const auto deadline = std::chrono::steady_clock::now() + longest_handover;
    while (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) fail_instance("lock", home.lock());
        if (const auto pid = answering_daemon(home.socket)) {
            throw AlreadyServed(fmt::format("another daemon (pid {}) already serves {}", *pid,
                                            home.state.string()));
        }
        std::string host;
        std::string pid;
        std::ifstream(home.lock()) >> host >> pid;
        if (!pid.empty() && host != host_name()) {
            throw Error(fmt::format(
                "a daemon on the host {} serves {}, and a home serves one host at a time; "
                "set KTUNE_HOME to another folder, or unset it",
                host, home.state.string()));
        }
        if (std::chrono::steady_clock::now() > deadline) {
            throw Error(fmt::format(
                "a daemon (pid {}) holds {} but does not answer at {}; end it with `kill -9 {}`",
                pid, home.state.string(), home.socket.string(), pid));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    std::ofstream(home.lock()) << host_name() << ' ' << getpid() << '\n';
}

void Instance::listen_at(const std::filesystem::path& socket, bool system) {
    make_folder(socket.parent_path(), system);
    if (is_socket(socket)) {
        // KTUNE_SOCKET may name the socket of a daemon with another home.
        if (const auto pid = answering_daemon(socket)) {
            throw AlreadyServed(fmt::format("another daemon (pid {}) already answers at {}", *pid,
                                            socket.string()));
        }
        unlink(socket.c_str());
    }
    listener_ = Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const SocketAddress address(socket);
    if (bind(listener_.get(), address.get(), address.size()) != 0)
        fail_instance("make the socket", socket);
    own_socket_ = socket;
    own_socket_file_ = Descriptor(open(socket.c_str(), O_PATH | O_CLOEXEC));
    if (chmod(socket.c_str(), system ? 0666 : 0600) != 0 ||
        listen(listener_.get(), SOMAXCONN) != 0) {
        fail_instance("listen at", socket);
    }
}

}  // namespace ktune::service
