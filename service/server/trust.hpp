#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace ktune::service {

enum class Access { none, lookups, all };

/// Who may use this daemon, by the credentials that the kernel keeps with a connection.
class Trust {
public:
    /// A user's daemon serves that user alone. The system's answers anyone's look-ups, and trusts
    /// root, its own user and `group`, if there is one of that name.
    Trust(bool system, const std::string& group);

    [[nodiscard]] Access access(int socket) const;

private:
    bool system_;
    std::optional<gid_t> group_;
};

}  // namespace ktune::service
