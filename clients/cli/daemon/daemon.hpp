#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "service/protocol/channel.hpp"
#include "service/protocol/location.hpp"

namespace ktune::cli {

/// A connection to a daemon that has answered `hello`.
class Daemon {
public:
    /// The user's daemon, started if none answers. With `KTUNE_SOCKET` none is started. Tells the
    /// user if the daemon's environment shows other devices than this command's.
    [[nodiscard]] static Daemon start();

    /// The daemon on this socket, if there is one. Throws Error if one is there and cannot be used.
    [[nodiscard]] static std::optional<Daemon> find(const std::filesystem::path& socket);

    /// Throws RpcError for an error reply, and Error (`disconnected`) if the daemon goes away.
    Json call(std::string_view method, const Json& params,
              const std::function<void(const Json&)>& notified = {});
    Json call(std::string_view method);

    /// Sends content as an upload that is left open, for `import`.
    void send_chunks(std::istream& content);

    /// Sends a file for the daemon to keep, and returns its hash.
    std::string upload(const std::filesystem::path& file);

    /// Returns when the daemon's process is gone.
    void stop();

    [[nodiscard]] const std::filesystem::path& socket() const { return socket_; }
    [[nodiscard]] const std::string& version() const { return version_; }
    [[nodiscard]] pid_t pid() const { return pid_; }

    /// How its variables that choose devices differ from this command's; empty if they do not.
    [[nodiscard]] const std::string& other_environment() const { return other_environment_; }
    void tell_of_environment() const;

private:
    Daemon(const std::filesystem::path& socket, Deadline deadline);

    std::filesystem::path socket_;
    Channel channel_;
    std::string version_;
    pid_t pid_ = 0;
    std::string other_environment_;
};

}  // namespace ktune::cli
