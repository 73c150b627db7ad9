#pragma once

#include <stdexcept>

#include "service/protocol/location.hpp"
#include "tuner/base/descriptor.hpp"
#include "tuner/base/error.hpp"

namespace ktune::service {

class AlreadyServed : public Error {
public:
    using Error::Error;
};

/// The right to serve a home, which one process has at a time, and its listening socket.
class Instance {
public:
    /// Makes the home's folders, and takes the socket from systemd or from a daemon that is gone.
    /// Waits for a daemon that is starting or stopping. Throws AlreadyServed if one answers.
    Instance(const Home& home, bool system);
    ~Instance();

    [[nodiscard]] Descriptor take_listener() { return std::move(listener_); }

private:
    void lock(const Home& home);
    void listen_at(const std::filesystem::path& socket, bool system);

    Descriptor lock_;
    Descriptor listener_;
    std::filesystem::path own_socket_;
    Descriptor own_socket_file_;  ///< While this is open, no other file gets its inode.
};

}  // namespace ktune::service
