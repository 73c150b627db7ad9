#include "service/server/trust.hpp"

#include <grp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

namespace ktune::service {
namespace {

std::optional<gid_t> find_group(const std::string& name) {
    group entry{};
    group* found = nullptr;
    std::vector<char> strings(4096);
    while (getgrnam_r(name.c_str(), &entry, strings.data(), strings.size(), &found) == ERANGE) {
        strings.resize(2 * strings.size());
    }
    return found == nullptr ? std::nullopt : std::optional(found->gr_gid);
}

/// This list may lack the primary group.
std::vector<gid_t> further_groups(int socket) {
    std::vector<gid_t> groups(32);
    socklen_t size = groups.size() * sizeof(gid_t);
    while (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0) {
        if (errno != ERANGE) return {};
        groups.resize(size / sizeof(gid_t));
    }
    groups.resize(size / sizeof(gid_t));
    return groups;
}

}  // namespace

Trust::Trust(bool system, const std::string& group)
    : system_(system), group_(system ? find_group(group) : std::nullopt) {}

Access Trust::access(int socket) const {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return Access::none;
    if (peer.uid == geteuid()) return Access::all;
    if (!system_) return Access::none;
    const bool member =
        group_ && (peer.gid == *group_ || std::ranges::count(further_groups(socket), *group_) > 0);
    return peer.uid == 0 || member ? Access::all : Access::lookups;
}

}  // namespace ktune::service
