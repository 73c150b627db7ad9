#include "service/protocol/address.hpp"

#include <fcntl.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace ktune {

SocketAddress::SocketAddress(const std::filesystem::path& path) {
    auto text = path.string();
    if (text.size() >= sizeof address_.sun_path) {
        folder_ = Descriptor(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
        if (!folder_) throw std::system_error(errno, std::generic_category(), text);
        text = "/proc/self/fd/" + std::to_string(folder_.get()) + "/" + path.filename().string();
    }
    if (text.size() >= sizeof address_.sun_path) {
        throw std::system_error(ENAMETOOLONG, std::generic_category(), path.string());
    }
    address_.sun_family = AF_UNIX;
    text.copy(address_.sun_path, text.size());
}

}  // namespace ktune
