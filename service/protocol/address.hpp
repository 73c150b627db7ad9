#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "tuner/base/descriptor.hpp"

namespace ktune {

/// The address of a socket file. A path too long for one is reached through its open folder.
class SocketAddress {
public:
    /// Throws std::system_error when a long path's folder cannot be opened.
    explicit SocketAddress(const std::filesystem::path& path);

    [[nodiscard]] const sockaddr* get() const {
        return reinterpret_cast<const sockaddr*>(&address_);
    }
    [[nodiscard]] socklen_t size() const { return sizeof address_; }

private:
    Descriptor folder_;
    sockaddr_un address_{};
};

}  // namespace ktune
