#pragma once

#include <sys/types.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <filesystem>
#include <functional>
#include <vector>

#include "service/protocol/location.hpp"

namespace ktune::service {

/// Notices when the database, the lock, the socket or the generation counter is deleted, moved or
/// replaced. The daemon has them all open, so no other file can get the inode of one.
class HomeWatch {
public:
    struct Listener {
        std::function<void(const std::filesystem::path& file)> lost;
        std::function<void()> touched;  ///< The generation file may have been written.
    };

    HomeWatch(boost::asio::io_context& loop, const Home& home, Listener listener);

private:
    struct File {
        std::filesystem::path path;
        dev_t device;
        ino_t inode;
    };

    void await_events();

    Listener listener_;
    std::vector<File> files_;
    boost::asio::posix::stream_descriptor events_;
    std::array<char, 4096> unread_{};
};

}  // namespace ktune::service
