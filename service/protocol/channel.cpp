#include "service/protocol/channel.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <nlohmann/json.hpp>
#include <system_error>
#include <thread>

#include "service/protocol/address.hpp"

namespace ktune {
namespace {

[[noreturn]] void fail_channel(int error, const std::string& what) {
    throw std::system_error(error, std::generic_category(), what);
}

}  // namespace

Channel::Channel(const std::filesystem::path& socket, Deadline deadline)
    : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
    if (!socket_) fail_channel(errno, socket);
    const SocketAddress address(socket);
    while (connect(socket_.get(), address.get(), address.size()) != 0) {
        // A full backlog gives EAGAIN, and there is nothing to poll for.
        if (errno != EAGAIN && errno != EINTR) fail_channel(errno, socket);
        if (std::chrono::steady_clock::now() >= deadline) fail_channel(ETIMEDOUT, socket);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

Json Channel::call(std::string_view method, const Json& params, Deadline deadline,
                   const std::function<void(const Json&)>& notified) {
    const auto id = ++last_id_;
    try {
        write(to_line({{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}}),
              deadline);
    } catch (const std::system_error& error) {
        // A daemon that turns a client away says why before it hangs up.
        if (error.code() != std::errc::broken_pipe) throw;
    }
    spinner_.spin([this] { return readable(); });
    while (true) {
        auto message = Json::parse(read_line(deadline));
        if (!message.contains("id")) {
            if (notified) notified(message.at("params"));
        } else if (message["id"] == id || message["id"].is_null()) {
            if (!message.contains("error")) return std::move(message.at("result"));
            const auto& error = message["error"];
            throw RpcError(error.at("code"), error.at("data").at("kind"), error.at("message"));
        }
    }
}

void Channel::write(std::string_view bytes, Deadline deadline) {
    while (!bytes.empty()) {
        const auto sent = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (sent >= 0) {
            bytes.remove_prefix(sent);
        } else if (errno == EAGAIN) {
            wait_for(POLLOUT, deadline);
        } else if (errno != EINTR) {
            fail_channel(errno, "writing to ktuned");
        }
    }
}

std::string Channel::read_line(Deadline deadline) {
    std::size_t searched = 0;
    while (true) {
        if (const auto end = unread_.find('\n', searched); end != std::string::npos) {
            auto line = unread_.substr(0, end);
            unread_.erase(0, end + 1);
            return line;
        }
        searched = unread_.size();
        wait_for(POLLIN, deadline);
        std::array<char, 16384> chunk;
        const auto received = recv(socket_.get(), chunk.data(), chunk.size(), 0);
        if (received > 0) {
            unread_.append(chunk.data(), received);
        } else if (received == 0 || (errno != EAGAIN && errno != EINTR)) {
            fail_channel(received == 0 ? ECONNRESET : errno, "reading from ktuned");
        }
    }
}

bool Channel::readable() const {
    pollfd watched{.fd = socket_.get(), .events = POLLIN};
    return poll(&watched, 1, 0) > 0;
}

void Channel::wait_for(short events, Deadline deadline) const {
    using std::chrono::milliseconds;
    pollfd watched{.fd = socket_.get(), .events = events};
    while (true) {
        const auto left =
            std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
        if (left <= milliseconds(0)) fail_channel(ETIMEDOUT, "waiting for ktuned");
        const int ready = poll(&watched, 1, std::min(left, milliseconds(60'000)).count());
        if (ready > 0) return;
        if (ready < 0 && errno != EINTR) fail_channel(errno, "waiting for ktuned");
    }
}

}  // namespace ktune
