#include <doctest/doctest.h>
#include <sys/utsname.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/support/specs.hpp"

namespace ktune::service {
namespace {

TEST_CASE(
    "a home has one daemon, which takes over a dead one's socket and ends cleanly on SIGTERM") {
    TestHome home;
    auto& first = home.start();
    const auto second = run_program({built("ktuned")}, home.environment);
    CHECK(second.status == 1);
    CHECK(second.err == "ktuned: another daemon (pid " + std::to_string(first.pid()) +
                            ") already serves " + home.home.state.string() + "\n");
    kill(first.pid(), SIGKILL);
    first.wait();
    REQUIRE(exists(home.home.socket));
    auto& third = home.start();
    kill(third.pid(), SIGTERM);
    CHECK(third.wait().status == 0);
    CHECK_FALSE(exists(home.home.socket));
}

TEST_CASE("a home whose path is too long for a socket address works") {
    TestHome home;
    home.home = home_in(home.folder.path() / std::string(150, 'x'));
    home.environment["KTUNE_HOME"] = home.home.state;
    home.start();
    CHECK(is_socket(home.home.socket));
    CHECK(home.call("status", Json::object()).at("socket") == home.home.socket.string());
}

TEST_CASE("without KTUNE_HOME the socket and the database are this host's own") {
    TestHome home;
    utsname host{};
    uname(&host);
    home.home = home_in(home.folder.path() / ".local/state/ktune" / host.nodename);
    home.environment = {{"KTUNE_HOME", ""},
                        {"HOME", home.folder.path()},
                        {"XDG_STATE_HOME", ""},
                        {"XDG_CACHE_HOME", ""},
                        {"XDG_CONFIG_HOME", ""}};
    home.start();
    CHECK(exists(home.home.database()));
    CHECK(exists(home.folder.path() / ".cache/ktune" / host.nodename));
}

TEST_CASE("a daemon that cannot start says why, also when it detaches") {
    TestHome home;
    const std::string garbage(5000, 'x');
    home.folder.write(home.home.database(), garbage);
    const auto corrupt = run_program({built("ktuned"), "--detach"}, home.environment);
    CHECK(corrupt.status == 1);
    CHECK(corrupt.err.find("ktune.db: file is not a database") != std::string::npos);
    CHECK(file_content(home.home.database()) == garbage);

    home.folder.write(home.home.settings, "tune_on_mis = true");
    const auto misspelt = run_program({built("ktuned"), "--detach"}, home.environment);
    CHECK(misspelt.status == 2);
    CHECK(misspelt.err.find("ktuned.toml:1: unknown key") != std::string::npos);
}

TEST_CASE("a Spec's files are asked for one by one, and a built-in's name is reserved") {
    TestHome home;
    home.start();
    register_twice(home);
    const auto spec = file_content(home.folder.path() / "twice.toml");
    Json params{{"main", "twice.toml"}, {"files", {{"twice.toml", spec}}}};
    auto channel = home.connect();
    channel.write(
        to_line({{"jsonrpc", "2.0"}, {"id", 1}, {"method", "register"}, {"params", params}}),
        no_deadline);
    CHECK(Json::parse(channel.read_line(no_deadline)).at("error").at("data") ==
          Json{{"kind", "missing_file"}, {"path", "twice.cl"}, {"is_data", false}});

    params["files"]["twice.cl"] = file_content(home.folder.path() / "twice.cl");
    params["files"]["twice.toml"] = std::string(spec).replace(spec.find("twice"), 5, "axpy");
    CHECK(error_kind(home, "register", params) == "bad_spec");
}

}  // namespace
}  // namespace ktune::service
