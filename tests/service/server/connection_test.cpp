#include <doctest/doctest.h>
#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <nlohmann/json.hpp>

#include "service/protocol/address.hpp"
#include "tests/support/specs.hpp"

namespace ktune::service {
namespace {

std::string request_line(int id, const char* method, const Json& params = Json::object()) {
    return to_line({{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}});
}

Json next_reply(Channel& channel) {
    return Json::parse(channel.read_line(no_deadline));
}

std::int64_t resident_kb(pid_t pid) {
    const auto status = file_content("/proc/" + std::to_string(pid) + "/status");
    return std::stoll(status.substr(status.find("VmRSS:") + 6));
}

TEST_CASE("others are answered while look-ups search for a default, and the daemon can stop") {
    TestHome home;
    home.start();
    register_twice(home);
    register_product(home, 64);
    home.stop();
    home.start();
    std::list<Channel> waiting;
    for (int client = 0; client < 8; ++client) {
        waiting.push_back(home.connect());
        const Json params{{"kernel", "product"}, {"problem", {{"n", 1'000'003}}}};
        const auto* method = client % 2 == 0 ? "get" : "plan";
        waiting.back().write(
            to_line({{"jsonrpc", "2.0"}, {"id", 1}, {"method", method}, {"params", params}}),
            no_deadline);
    }
    CHECK(home.call("get", {{"kernel", "twice"}}).at("source") == "default");
    CHECK(home.call("list", Json::object()).at("answers").empty());
    CHECK(std::ranges::none_of(waiting, &Channel::readable));
}

TEST_CASE("a malformed request gets its error, and the connection goes on") {
    TestHome home;
    home.start();
    auto channel = home.connect();
    const std::vector<std::tuple<std::string, int, std::string>> cases{
        {"{\"jsonrpc\":\n", -32700, "parse_error"},
        {"\xff\xfe\n", -32700, "parse_error"},
        {"[]\n", -32600, "invalid_request"},
        {"{\"id\":1,\"method\":\"hello\"}\n", -32600, "invalid_request"},
        {"{\"jsonrpc\":\"2.0\",\"id\":{},\"method\":\"hello\"}\n", -32600, "invalid_request"},
        {request_line(1, "gett"), -32601, "unknown_method"},
        {request_line(1, "get", 7), -32600, "invalid_request"},
        {request_line(1, "get", Json::array({7})), -32602, "bad_input"},
        {request_line(1, "get", {{"kernel", 7}}), -32602, "bad_input"},
        {request_line(1, "get", {{"kernel", "redcue"}}), -32602, "unknown_kernel"},
        {request_line(1, "get", {{"kernel", "reduce"}, {"device", 99}}), -32602, "unknown_device"},
        {request_line(1, "get", {{"kernel", "reduce"}, {"problem", {{"n", 0}}}}), -32602,
         "bad_problem"},
        {request_line(1, "tune", {{"kernel", "reduce"}, {"problem", {{"n", "2^40"}}}}), -32602,
         "too_large"},
        {request_line(1, "tune", {{"kernel", "reduce"}, {"inputs", {{"x", "../ktune.db"}}}}),
         -32602, "bad_input"},
        {request_line(1, "watch", {{"job", 5}}), -32602, "unknown_job"},
        {request_line(1, "upload", {{"data", "no base64"}}), -32602, "bad_input"},
        {std::string(100'000, '[') + '\n', -32602, "limit"},
        {std::string(max_request_bytes + 1, 'x') + '\n', -32602, "limit"},
    };
    for (const auto& [line, code, kind] : cases) {
        const auto start = line.substr(0, 120);
        CAPTURE(start);
        channel.write(line, no_deadline);
        const auto error = next_reply(channel).at("error");
        CHECK(error.at("code") == code);
        CHECK(error.at("data").at("kind") == kind);
    }
    channel.write("\r\n\n{\"jsonrpc\":\"2.0\",\"method\":\"pause\",\"extra\":1}\r\n", no_deadline);
    CHECK(channel.call("status", Json::object()).at("paused") == true);
}

TEST_CASE("the method alone lifts the limit on a request's values") {
    TestHome home;
    home.start();
    auto channel = home.connect();
    std::string padding;
    for (int count = 0; count < 800'000; ++count) padding += "{},";
    const auto kind_for = [&](const std::string& method) {
        channel.write(
            R"({"jsonrpc":"2.0","id":"study.open","params":{"method":"study.open","x":[)" +
                padding + R"({}]},"method":")" + method + "\"}\n",
            no_deadline);
        return next_reply(channel).at("error").at("data").at("kind").get<std::string>();
    };
    CHECK(kind_for("get") == "limit");
    CHECK(kind_for(R"(study\u002eopen)") == "bad_input");
}

TEST_CASE("an id comes back as it was sent, however many digits it has") {
    TestHome home;
    home.start();
    auto channel = home.connect();
    for (const std::string id : {"123456789012345678901234567890", "-7", "1.50", R"("id")"}) {
        channel.write(
            R"({"params":{"id":2.5},"jsonrpc":"2.0","method":"hello","id" : )" + id + "}\n",
            no_deadline);
        CHECK(channel.read_line(no_deadline).find(R"("id":)" + id + ',') != std::string::npos);
    }
}

TEST_CASE("pipelined requests are answered in order, also after the client has shut its side") {
    TestHome home;
    home.start();
    std::string requests;
    for (int id = 0; id < 200; ++id) {
        requests += request_line(id, id % 50 == 0 ? "kernels" : "get", {{"kernel", "axpy"}});
    }
    requests.pop_back();
    const Descriptor client(socket(AF_UNIX, SOCK_STREAM, 0));
    const SocketAddress address(home.home.socket);
    REQUIRE(connect(client.get(), address.get(), address.size()) == 0);
    REQUIRE(write(client.get(), requests.data(), requests.size()) == std::ssize(requests));
    shutdown(client.get(), SHUT_WR);
    std::stringstream replies;
    std::array<char, 4096> chunk{};
    for (ssize_t size = 0; (size = read(client.get(), chunk.data(), chunk.size())) > 0;)
        replies.write(chunk.data(), size);
    int id = 0;
    for (std::string line; std::getline(replies, line); ++id) {
        const auto reply = Json::parse(line);
        CHECK(reply.at("id") == id);
        CHECK(reply.contains("result"));
    }
    CHECK(id == 200);
}

TEST_CASE("a client that never reads or never ends its line holds up nobody and grows no memory") {
    TestHome home;
    // A sanitizer's quarantine keeps freed memory.
    home.environment["ASAN_OPTIONS"] = "quarantine_size_mb=1";
    const auto pid = home.start().pid();
    std::ignore = home.call("get", {{"kernel", "axpy"}});
    const auto before_kb = resident_kb(pid);

    auto deaf = home.connect();
    std::string requests;
    while (requests.size() < 20'000'000)
        requests += R"({"jsonrpc":"2.0","id":1,"method":"hello"})"
                    "\n";
    CHECK_THROWS_AS(
        deaf.write(requests, std::chrono::steady_clock::now() + std::chrono::seconds(1)),
        std::system_error);

    auto endless = home.connect();
    const std::string megabyte(1 << 20, 'x');
    for (int sent = 0; sent < 100; ++sent) endless.write(megabyte, no_deadline);

    CHECK(home.call("get", {{"kernel", "axpy"}}).at("source") == "default");
    CHECK(resident_kb(pid) - before_kb < 30'000);
}

TEST_CASE("1,000 clients are served at once, and one past the limit is told so") {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = std::min<rlim_t>(files.rlim_max, 4096);
    setrlimit(RLIMIT_NOFILE, &files);
    TestHome home("max_connections = 1000\ntune_on_miss = false");
    home.start();
    std::vector<Channel> clients;
    while (clients.size() < 1000) clients.push_back(home.connect());
    for (auto& client : clients)
        client.write(request_line(1, "get", {{"kernel", "axpy"}}), no_deadline);
    CHECK(std::ranges::all_of(clients,
                              [](auto& client) { return next_reply(client).contains("result"); }));
    CHECK(error_kind(home, "hello", Json::object()) == "limit");
    clients.front().call("stop", Json::object());
    wait_until("the socket is gone", [&] { return !exists(home.home.socket); });
}

}  // namespace
}  // namespace ktune::service
