#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/thread_pool.hpp>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "service/server/request.hpp"

namespace ktune::service {

using Socket = boost::asio::local::stream_protocol::socket;

class Connection;
class Request;

/// What the connections share. Only the loop's thread touches it.
struct Connections {
    Service& service;
    boost::asio::io_context& loop;
    boost::asio::thread_pool& pool;      ///< For requests that are not quick.
    boost::asio::thread_pool& searches;  ///< For those that search long for a default Config.
    std::set<std::shared_ptr<Connection>> open;
    std::size_t untrusted = 0;
    std::size_t buffered_bytes = 0;
    std::atomic<bool> stopping = false;  ///< Any thread may read this.
};

/// One client. Its requests take effect in order: while one runs in the pool, no other is read.
/// Reading also stops while the client is behind with its replies, so it cannot grow the daemon.
class Connection final : public Peer, public std::enable_shared_from_this<Connection> {
public:
    Connection(Connections& all, Socket socket, bool trusted);
    ~Connection() override;

    void start();
    void close();

    void send_reply(std::string line) override;
    void send_notification(std::string line) override;

private:
    /// Does all that can be done without waiting, and then waits for what is needed next.
    void advance();
    void advance_soon();
    void receive();
    [[nodiscard]] bool may_run() const;
    [[nodiscard]] bool has_hung_up();
    void run_lines();
    void run_line(std::string_view line);
    void run_in_pool(Request request);
    void return_to_loop(bool silent);
    void refuse_long_line();
    void flush();
    void account();
    void leave_studies();
    void await(Socket::wait_type event, bool& waiting);

    Connections& all_;
    std::mutex closing_;  ///< Held to close the socket, and to look at it from another thread.
    Socket socket_;
    std::string input_;
    std::size_t searched_ = 0;  ///< The search for the next newline goes on from here.
    std::string output_;
    std::size_t sent_ = 0;
    std::size_t accounted_bytes_ = 0;
    std::size_t unanswered_ = 0;
    bool in_pool_ = false;
    bool advancing_ = false;
    bool skipping_line_ = false;
    bool input_ended_ = false;
    bool awaits_input_ = false;
    bool awaits_room_ = false;
    bool awaits_hang_up_ = false;
};

}  // namespace ktune::service
