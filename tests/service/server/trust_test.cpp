#include <doctest/doctest.h>
#include <grp.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "tests/support/specs.hpp"

namespace ktune::service {
namespace {

constexpr uid_t stranger = 54321;

/// The kind of the error that another user gets, in a process of that user's.
std::string kind_as_stranger(const TestHome& home, gid_t primary, const std::vector<gid_t>& further,
                             const std::string& method) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    const Descriptor reading(ends[0]);
    const Descriptor writing(ends[1]);
    const pid_t child = fork();
    if (child == 0) {
        std::string kind = "cannot connect";
        try {
            if (setgroups(further.size(), further.data()) != 0 || setgid(primary) != 0 ||
                setuid(stranger) != 0)
                _exit(1);
            kind = error_kind(home, method, {{"kernel", "axpy"}});
        } catch (const std::system_error&) {
        }
        _exit(write(writing.get(), kind.data(), kind.size()) < 0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
    std::string kind(100, '\0');
    kind.resize(read(reading.get(), kind.data(), kind.size()));
    return kind;
}

void open_to_all(const std::filesystem::path& path) {
    permissions(path, std::filesystem::perms::all);
}

TEST_CASE("a user's daemon serves that user alone" *
          doctest::skip(geteuid() != 0 && may_lack("root"))) {
    TestHome home;
    open_to_all(home.folder.path());
    home.start();
    CHECK(kind_as_stranger(home, stranger, {}, "get") == "cannot connect");
    open_to_all(home.home.socket);
    CHECK(kind_as_stranger(home, stranger, {}, "get") == "forbidden");
}

TEST_CASE("the system's daemon answers anyone, and obeys its group" *
          doctest::skip(geteuid() != 0 && may_lack("root"))) {
    TestHome home("trusted_group = 'users'\ntune_on_miss = false");
    open_to_all(home.folder.path());
    REQUIRE(run_program({built("ktuned"), "--system", "--detach"}, home.environment).status == 0);
    for (const char* method : {"get", "plan", "show", "list", "status", "devices"}) {
        CHECK_MESSAGE(kind_as_stranger(home, stranger, {}, method) == "no error", method);
    }
    for (const char* method :
         {"register", "upload", "tune", "retune", "cancel", "pause", "resume", "pin", "forget",
          "stop", "import", "study.open", "study.ask", "study.tell", "study.close"}) {
        CHECK_MESSAGE(kind_as_stranger(home, stranger, {}, method) == "forbidden", method);
    }
    const gid_t trusted = getgrnam("users")->gr_gid;
    CHECK(kind_as_stranger(home, trusted, {}, "pin") == "no error");
    std::vector<gid_t> many;
    for (gid_t group = 60'000; group < 60'100; ++group) many.push_back(group);
    CHECK(kind_as_stranger(home, stranger, many, "pin") == "forbidden");
    many.push_back(trusted);
    CHECK(kind_as_stranger(home, stranger, many, "pin") == "no error");
}

}  // namespace
}  // namespace ktune::service
