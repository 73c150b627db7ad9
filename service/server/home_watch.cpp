#include "service/server/home_watch.hpp"

#include <sys/inotify.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "tuner/base/descriptor.hpp"

namespace ktune::service {

HomeWatch::HomeWatch(boost::asio::io_context& loop, const Home& home, Listener listener)
    : listener_(std::move(listener)), events_(loop) {
    Descriptor events(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (!events) return;
    for (const auto& path : {home.database(), home.lock(), home.socket, home.generation()}) {
        auto folder = path.parent_path();
        inotify_add_watch(events.get(), folder.c_str(), IN_MASK_ADD | IN_DELETE | IN_MOVE);
        for (; folder.has_relative_path(); folder = folder.parent_path()) {
            inotify_add_watch(events.get(), folder.c_str(), IN_MASK_ADD | IN_MOVE_SELF);
        }
        struct stat status {};
        if (stat(path.c_str(), &status) == 0)
            files_.push_back({path, status.st_dev, status.st_ino});
    }
    inotify_add_watch(events.get(), home.generation().c_str(), IN_MODIFY);
    events_.assign(events.release());
    await_events();
}

void HomeWatch::await_events() {
    events_.async_read_some(boost::asio::buffer(unread_), [this](const auto& error, std::size_t) {
        if (error) return;
        for (const auto& file : files_) {
            struct stat status {};
            // A network's file system may fail for a while in other ways.
            const bool lost = stat(file.path.c_str(), &status) != 0
                                  ? errno == ENOENT || errno == ENOTDIR
                                  : status.st_dev != file.device || status.st_ino != file.inode;
            if (lost) return listener_.lost(file.path);
        }
        listener_.touched();
        await_events();
    });
}

}  // namespace ktune::service
