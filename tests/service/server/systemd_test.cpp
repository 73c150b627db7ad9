#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "service/protocol/address.hpp"
#include "tests/support/daemon.hpp"

namespace ktune::service {
namespace {

TEST_CASE("systemd finds no fault in the units" * doctest::skip(skips_without("systemd-analyze"))) {
    const TestFolder units;
    REQUIRE(run_program({"cmake", "-Dunits_folder=" + units.path().string(),
                         "-Dbin_folder=" + (build_folder() / "bin").string(), "-P",
                         source_folder() / "service/systemd/write_units.cmake"})
                .status == 0);
    for (const std::string scope : {"system", "user"}) {
        const auto verdict = run_program(
            {"systemd-analyze", "--" + scope, "--man=no", "verify",
             units.path() / scope / "ktuned.service", units.path() / scope / "ktuned.socket"},
            {{"XDG_RUNTIME_DIR", units.path()}});
        CHECK_MESSAGE(verdict.status == 0, verdict.err);
        CHECK_MESSAGE(verdict.err.find("ktuned") == std::string::npos, verdict.err);
    }
}

TEST_CASE("the daemon takes its socket from systemd, and says when it is ready" *
          doctest::skip(skips_without("systemd-analyze"))) {
    TestHome home;
    const auto notify_path = home.folder.path() / "notify";
    const Descriptor notify(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    const SocketAddress address(notify_path);
    REQUIRE(bind(notify.get(), address.get(), address.size()) == 0);
    TestProcess daemon({"systemd-socket-activate", "--listen=" + home.home.socket.string(),
                        "--setenv=KTUNE_HOME=" + home.home.state.string(),
                        "--setenv=NOTIFY_SOCKET=" + notify_path.string(), built("ktuned")});
    wait_until("systemd listens",
               [&] { return daemon.err().find("Listening") != std::string::npos; });
    CHECK(home.call("hello", Json::object()).at("pid") == daemon.pid());
    std::string message(100, '\0');
    message.resize(
        std::max<ssize_t>(recv(notify.get(), message.data(), message.size(), MSG_DONTWAIT), 0));
    CHECK(message == "READY=1");
    home.stop();
    CHECK(daemon.wait().status == 0);
    CHECK(exists(home.home.socket));
}

}  // namespace
}  // namespace ktune::service
