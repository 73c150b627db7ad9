#include "service/server/connection.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <poll.h>

#include <boost/asio/dispatch.hpp>
#include <boost/asio/post.hpp>
#include <nlohmann/json.hpp>

namespace ktune::service {
namespace {

/// A look-up is far shorter, and only a trusted client has cause to send more.
constexpr std::size_t longest_quick_line = 16 << 10;
constexpr std::size_t most_unsent_bytes = 64 << 10;
constexpr std::size_t most_unanswered = 4096;

/// What the other connections may hold in all before the one that holds most is closed.
constexpr std::size_t most_buffered_bytes = 64 << 20;

/// One turn's reading, after which the other clients have theirs.
constexpr std::size_t turn_bytes = 16 << 10;

/// A request that takes this long may have used much memory, and giving it back costs little more.
constexpr std::chrono::milliseconds long_request(10);

/// A search that takes longer leaves the pool, where it would hold up other requests.
constexpr std::chrono::milliseconds longest_search_in_pool(20);

void release_if_empty(std::string& buffer) {
    if (buffer.empty() && buffer.capacity() > 1024) std::string().swap(buffer);
}

}  // namespace

Connection::Connection(Connections& all, Socket socket, bool trusted)
    : Peer(trusted), all_(all), socket_(std::move(socket)) {}

Connection::~Connection() = default;

void Connection::start() {
    all_.open.insert(shared_from_this());
    all_.untrusted += !trusted;
    socket_.non_blocking(true);
    receive();
    advance();
}

void Connection::close() {
    if (!socket_.is_open()) return;
    const auto self = shared_from_this();
    boost::system::error_code ignored;
    {
        const std::scoped_lock lock(closing_);
        socket_.close(ignored);
    }
    all_.open.erase(self);
    all_.untrusted -= !trusted;
    all_.buffered_bytes -= std::exchange(accounted_bytes_, 0);
    if (!in_pool_) leave_studies();
}

void Connection::leave_studies() {
    if (studies.empty()) return;
    boost::asio::post(all_.pool, [&service = all_.service, left = std::exchange(studies, {})] {
        service.leave_studies(left);
    });
}

void Connection::send_reply(std::string line) {
    boost::asio::dispatch(all_.loop, [self = shared_from_this(), line = std::move(line)] {
        --self->unanswered_;
        self->output_ += line;
        self->advance_soon();
    });
}

void Connection::send_notification(std::string line) {
    boost::asio::dispatch(all_.loop, [self = shared_from_this(), line = std::move(line)] {
        if (self->output_.size() - self->sent_ > most_unsent_bytes) return;
        self->output_ += line;
        self->advance_soon();
    });
}

void Connection::advance_soon() {
    // Not at once: the sender may hold a lock that this client's next request needs.
    if (!advancing_) boost::asio::post(all_.loop, [self = shared_from_this()] { self->advance(); });
}

bool Connection::may_run() const {
    return socket_.is_open() && !in_pool_ && output_.size() - sent_ <= most_unsent_bytes &&
           unanswered_ < most_unanswered;
}

bool Connection::has_hung_up() {
    const std::scoped_lock lock(closing_);
    pollfd state{.fd = socket_.native_handle()};
    return !socket_.is_open() || poll(&state, 1, 0) > 0;
}

void Connection::advance() {
    advancing_ = true;
    do {
        run_lines();
        flush();
    } while (may_run() && searched_ < input_.size());
    advancing_ = false;
    if (!socket_.is_open()) return;
    account();

    if (!output_.empty()) await(Socket::wait_write, awaits_room_);
    if (!input_ended_) {
        if (may_run()) await(Socket::wait_read, awaits_input_);
        return;
    }
    // A client that has only shut its writing side, as socat does, still gets its replies.
    if (in_pool_ || !output_.empty()) return;
    if (unanswered_ == 0 || has_hung_up()) return close();
    await(Socket::wait_error, awaits_hang_up_);
}

void Connection::await(Socket::wait_type event, bool& waiting) {
    if (std::exchange(waiting, true)) return;
    socket_.async_wait(event, [self = shared_from_this(), event, &waiting](const auto& error) {
        waiting = false;
        if (error || event == Socket::wait_error) return self->close();
        if (event == Socket::wait_read) self->receive();
        self->advance();
    });
}

void Connection::receive() {
    std::array<char, turn_bytes> chunk;
    boost::system::error_code error;
    const auto size = socket_.read_some(boost::asio::buffer(chunk), error);
    if (size > 0) input_.append(chunk.data(), size);
    if (!error || error == boost::asio::error::would_block) return;
    input_ended_ = true;
    input_ += '\n';
}

void Connection::run_lines() {
    std::size_t start = 0;
    while (may_run() && searched_ < input_.size()) {
        const auto end = std::min(input_.find('\n', searched_), input_.size());
        if (!skipping_line_ && end - start > (trusted ? max_request_bytes : longest_quick_line)) {
            refuse_long_line();
        }
        const bool whole = end < input_.size();
        searched_ = end + whole;
        if (whole && !skipping_line_) run_line(std::string_view(input_).substr(start, end - start));
        if (whole || skipping_line_) start = searched_;
        if (whole) skipping_line_ = false;
    }
    input_.erase(0, start);
    searched_ -= start;
    release_if_empty(input_);
}

void Connection::refuse_long_line() {
    skipping_line_ = true;
    ++unanswered_;
    Reply(weak_from_this(), "null")
        .error(describe_error(InputError(
            fmt::format("a request may have {} bytes at most; `upload` takes large data in chunks",
                        trusted ? max_request_bytes : longest_quick_line),
            "limit")));
}

void Connection::run_line(std::string_view line) {
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
    const std::shared_ptr<Peer> peer = shared_from_this();
    ++unanswered_;
    std::optional<Request> request;
    if (line.size() <= longest_quick_line) {
        request.emplace(line, peer);
        if (request->is_quick(all_.service) &&
            request->run(all_.service, peer, [] { return false; })) {
            unanswered_ -= !request->expects_reply();
            return;
        }
    }
    // Even parsing a long line would hold up the look-ups.
    in_pool_ = true;
    boost::asio::post(all_.pool, [self = shared_from_this(), request = std::move(request),
                                  text = std::string(line)]() mutable {
        self->run_in_pool(request ? std::move(*request) : Request(text, self));
    });
}

void Connection::run_in_pool(Request request) {
    const auto self = shared_from_this();
    const auto start = std::chrono::steady_clock::now();
    const auto spent = [&] { return std::chrono::steady_clock::now() - start; };
    if (request.run(all_.service, self, [&] { return spent() < longest_search_in_pool; })) {
        if (spent() > long_request) malloc_trim(0);
        return return_to_loop(!request.expects_reply());
    }
    boost::asio::post(all_.searches, [self, request = std::move(request)] {
        // A search that has begun outlasts its client, whose next look-up will want the result.
        auto& all = self->all_;
        const bool replied =
            !self->has_hung_up() && request.run(all.service, self, [&] { return !all.stopping; });
        self->return_to_loop(!replied || !request.expects_reply());
    });
}

void Connection::return_to_loop(bool silent) {
    boost::asio::post(all_.loop, [self = shared_from_this(), silent] {
        self->in_pool_ = false;
        self->unanswered_ -= silent;
        self->socket_.is_open() ? self->advance() : self->leave_studies();
    });
}

void Connection::flush() {
    while (socket_.is_open() && sent_ < output_.size()) {
        boost::system::error_code error;
        sent_ += socket_.write_some(boost::asio::buffer(output_) + sent_, error);
        if (error == boost::asio::error::would_block) break;
        // The client has gone, but what it sent before that still takes effect.
        if (error) sent_ = output_.size();
    }
    if (sent_ < output_.size() / 2) return;
    output_.erase(0, std::exchange(sent_, 0));
    release_if_empty(output_);
}

void Connection::account() {
    all_.buffered_bytes -= accounted_bytes_;
    accounted_bytes_ = input_.size() + output_.size();
    all_.buffered_bytes += accounted_bytes_;
    while (all_.buffered_bytes - accounted_bytes_ > most_buffered_bytes) {
        const auto hoarder = *std::ranges::max_element(all_.open, {}, [this](const auto& other) {
            return other.get() == this ? 0 : other->accounted_bytes_;
        });
        hoarder->close();
    }
}

}  // namespace ktune::service
