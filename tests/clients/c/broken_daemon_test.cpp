#include <doctest/doctest.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "service/protocol/address.hpp"
#include "tests/clients/c/fixtures.hpp"

namespace ktune {
namespace {

/// Listens on a socket, and ends each connection after sending `reply` to its first request.
class DyingDaemon {
public:
    DyingDaemon(const std::filesystem::path& path, const std::string& reply)
        : listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        const SocketAddress address(path);
        REQUIRE(bind(listener_.get(), address.get(), address.size()) == 0);
        REQUIRE(listen(listener_.get(), 8) == 0);
        thread_ = std::jthread([this, reply] {
            while (const Descriptor client{accept(listener_.get(), nullptr, nullptr)}) {
                std::array<char, 4096> request{};
                if (recv(client.get(), request.data(), request.size(), 0) <= 0) continue;
                send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
            }
        });
    }
    ~DyingDaemon() { shutdown(listener_.get(), SHUT_RDWR); }

private:
    Descriptor listener_;
    std::jthread thread_;
};

struct BareHome {
    TestFolder folder;
    Home home = home_in(folder.path());
    ScopedVariables variables{{{"KTUNE_HOME", folder.path()}, {"KTUNE_TIMEOUT_MS", "60000"}}};
};

}  // namespace

TEST_CASE("a daemon that dies in mid-reply, or talks nonsense, leaves the caller's defaults") {
    const std::map<std::string, std::string> causes{
        {"", "Connection reset by peer"},
        {R"({"jsonrpc":"2.0","id":1,"result":{"config":{"tpb":64)", "Connection reset by peer"},
        {"hello\n", "its reply breaks the protocol"},
        {"{\"id\":1,\"result\":{\"config\":[64]}}\n", "its reply breaks the protocol"},
        {R"({"id":null,"error":{"code":-32602,"message":"full","data":{"kind":"limit"}}})"
         "\n",
         "full"},
    };
    for (const auto& [reply, cause] : causes) {
        const BareHome bare;
        const DyingDaemon daemon(bare.home.socket, reply);
        const auto answer = Client().get("reduce");
        CHECK(answer.value("tpb", 7) == 7);
        CHECK(answer.error() == "no daemon answers at " + bare.home.socket.string() + " (" + cause +
                                    "); " + bare.home.snapshot().string() +
                                    ": No such file or directory");
    }
}

TEST_CASE("writing to a daemon that has gone raises no SIGPIPE") {
    const BareHome bare;
    const Client client;
    {
        const DyingDaemon daemon(bare.home.socket,
                                 "{\"id\":1,\"result\":{\"config\":{\"t\":4}}}\n");
        CHECK(client.get("reduce").value("t", 7) == 4);
    }
    const auto answer = client.get("reduce");
    CHECK(answer.value("t", 7) == 7);
    CHECK(answer.error().find("(Connection refused)") != std::string::npos);
}

}  // namespace ktune
