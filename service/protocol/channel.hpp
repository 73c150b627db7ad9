#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "service/protocol/messages.hpp"
#include "service/protocol/spinner.hpp"
#include "tuner/base/descriptor.hpp"

namespace ktune {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline no_deadline = Deadline::max();

/// A client's connection to a daemon. It never raises SIGPIPE or waits past a deadline. A failure
/// of the connection throws std::system_error (ETIMEDOUT for the deadline, ECONNRESET for its end).
class Channel {
public:
    Channel(const std::filesystem::path& socket, Deadline deadline);

    /// The result of a request. `notified` gets the params of each notification that arrives before
    /// it. Throws RpcError for an error reply.
    Json call(std::string_view method, const Json& params, Deadline deadline = no_deadline,
              const std::function<void(const Json&)>& notified = {});

    void write(std::string_view bytes, Deadline deadline);

    /// The next line, without its newline. After a time-out it may be called again.
    [[nodiscard]] std::string read_line(Deadline deadline);

    /// Whether the daemon has sent more, or has gone. Never waits.
    [[nodiscard]] bool readable() const;

private:
    void wait_for(short events, Deadline deadline) const;

    Descriptor socket_;
    Spinner spinner_{std::chrono::microseconds(150)};
    std::string unread_;
    std::int64_t last_id_ = 0;
};

}  // namespace ktune
