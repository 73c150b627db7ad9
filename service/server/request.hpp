#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "service/jobs/reply.hpp"
#include "service/methods/service.hpp"

namespace ktune::service {

struct Method;

/// One line from a client.
class Request {
public:
    /// Never throws for what the line holds: a bad one becomes a Request that replies with an
    /// error.
    Request(std::string_view line, const std::shared_ptr<Peer>& peer);
    Request(Request&&) noexcept;
    ~Request();

    /// Whether `run` will wait for neither the disk nor a driver, so that the loop may try it.
    [[nodiscard]] bool is_quick(const Service& service) const;

    [[nodiscard]] bool expects_reply() const { return reply_.expected(); }

    /// Replies, or leaves that to a Job. Long work asks `has_time` as it goes. If that says no,
    /// nothing has happened and the result is false.
    [[nodiscard]] bool run(Service& service, const std::shared_ptr<Peer>& peer,
                           const std::function<bool()>& has_time) const;

private:
    void read(std::string_view line, const std::shared_ptr<Peer>& peer);
    [[nodiscard]] bool needs_devices() const;

    Reply reply_;
    const Method* method_ = nullptr;
    std::unique_ptr<Json> content_;  ///< The params, or with no method the error.
};

}  // namespace ktune::service
