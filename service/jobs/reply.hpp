#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "service/home/upload.hpp"
#include "service/protocol/messages.hpp"

namespace ktune::service {

/// A client, as the methods see it. It has one request in hand at a time.
class Peer {
public:
    explicit Peer(bool trusted) : trusted(trusted) {}
    virtual ~Peer() = default;

    /// Any thread may call these. A notification is dropped if the client is behind with reading.
    virtual void send_reply(std::string line) = 0;
    virtual void send_notification(std::string line) = 0;

    const bool trusted;
    std::optional<Upload> upload;
    std::set<std::int64_t> studies;  ///< Those that it has used.
};

/// The way back to a request, which may outlive it. Just one result or error must be sent. Nothing
/// is sent to a client that has gone, or for a request with no id.
class Reply {
public:
    /// `id` is JSON text, or empty.
    Reply(std::weak_ptr<Peer> peer, std::string id) : peer_(std::move(peer)), id_(std::move(id)) {}

    void result(const Json& result) const;
    void result_text(const std::string& json) const;

    /// `error` is what `describe_error` gives.
    void error(const Json& error) const;
    void progress(const Json& job) const;

    [[nodiscard]] bool expected() const { return !id_.empty(); }
    [[nodiscard]] bool abandoned() const { return peer_.expired(); }

private:
    void send(const char* field, const std::string& json) const;

    std::weak_ptr<Peer> peer_;
    std::string id_;
};

/// The protocol's error object for an exception.
[[nodiscard]] Json describe_error(const std::exception& error);

}  // namespace ktune::service
