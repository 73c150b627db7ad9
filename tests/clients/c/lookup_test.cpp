#include <doctest/doctest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "clients/c/generation.hpp"
#include "tests/clients/c/fixtures.hpp"

namespace ktune {
namespace {

template <class Work>
pid_t in_child(const Work& work) {
    const pid_t child = fork();
    if (child == 0) syscall(SYS_exit_group, work() ? 0 : 1);
    return child;
}

bool succeeds(pid_t child) {
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

/// From now on, any system call but the last kills the process.
bool forbid_system_calls() {
    std::array<sock_filter, 4> steps{{
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    }};
    const sock_fprog filter{steps.size(), steps.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

}  // namespace

TEST_CASE("the C interface gives the daemon's Answer, and says why when there is none") {
    ClientHome home;
    home.start();
    pin_reduce(home, 4096, 32);
    const Client client;
    const auto ask = [&](const char* kernel, const char* problem, int device) {
        return Query(ktune_prepare(client.handle(), kernel, problem, device)).get();
    };

    for (const char* problem : {"n=4096", " n=2^12\tdtype=float\r\n", "n=4_096", "n=4.096e3"}) {
        const auto answer = ask("reduce", problem, KTUNE_DEFAULT_DEVICE);
        CHECK(ktune_int(answer.handle(), "tpb", 0) == 32);
        CHECK(answer.source() == "pinned");
        CHECK(ktune_error(answer.handle()) == nullptr);
    }
    const auto untuned = ask("reduce", nullptr, 0);
    CHECK(untuned.source() == "default");
    CHECK(untuned.value("tpb", 0) == 128);
    CHECK(untuned.value("no_such_param", 7) == 7);

    const auto kind = [](const Answer& answer) {
        CHECK(answer.value("tpb", 7) == 7);
        return std::string(ktune_error_kind(answer.handle()));
    };
    CHECK(kind(ask("redcue", "", 0)) == "unknown_kernel");
    CHECK(kind(ask("reduce", "n=0", 0)) == "bad_problem");
    CHECK(kind(ask("reduce", "", 99)) == "unknown_device");
    CHECK(kind(ask("\xff\n", "", 0)) == "unknown_kernel");
    CHECK(ask("reduce", "4096", 0).error() == "\"4096\" in the Problem is not NAME=VALUE");
    CHECK(ask("reduce", "n=1 n=2", 0).error() == "the Problem gives \"n\" twice");
    CHECK(ask(nullptr, "", 0).error() == "the kernel's name is null");
    CHECK(Query(ktune_prepare_json(client.handle(), "[", nullptr)).get().error() ==
          "the params are not a JSON object");
    CHECK(Query(ktune_prepare_cl(client.handle(), "reduce", "", nullptr)).get().error() ==
          "the cl_device_id is null");
    CHECK(client.kernels("redu") == std::vector<std::string>{"reduce"});
}

TEST_CASE("null handles give the caller's defaults") {
    const auto* answer = ktune_get(ktune_prepare(nullptr, "reduce", "", 0));
    CHECK(ktune_int(answer, "tpb", 5) == 5);
    CHECK(ktune_double(answer, "tpb", 0.5) == 0.5);
    CHECK(ktune_text(answer, "tpb", nullptr) == nullptr);
    CHECK(ktune_param(answer, 0) == nullptr);
    CHECK(std::string(ktune_source(answer)) == "default");
    CHECK(ktune_study_ask(ktune_study_open(nullptr, "{}", nullptr)) == nullptr);
}

TEST_CASE("a prepared query") {
    ClientHome home;
    home.start();
    pin_reduce(home, 4096, 32);
    const auto query = Client().prepare("reduce", {{"n", 4096}});
    const auto first = query.get();
    REQUIRE(first.value("tpb", 0) == 32);

    SUBCASE("is repeated with no system call, and sees a change at once") {
        CHECK(succeeds(in_child([&] {
            bool right = forbid_system_calls();
            for (int i = 0; i < 1000; ++i) right &= tpb_of(query) == 32;
            return right;
        })));
        pin_reduce(home, 4096, 64);
        CHECK(tpb_of(query) == 64);
        CHECK(first.value("tpb", 0) == 32);
        pin_reduce(home, 4096, 32);
        CHECK(query.get().handle() == first.handle());
    }
    SUBCASE("survives a restart") {
        home.stop();
        home.start();
        pin_reduce(home, 4096, 64);
        CHECK(tpb_of(query) == 64);
    }
}

TEST_CASE("a parent and its children share a client without mixing their replies") {
    ClientHome home;
    home.start();
    const Client client;
    const auto asks_rightly = [&](int first) {
        bool right = true;
        for (int n = first; n < first + 100; ++n) {
            const auto answer = Json::parse(client.get("reduce", {{"n", n}}).json());
            right &= answer.contains("problem") && answer["problem"]["n"] == n;
        }
        return right;
    };
    REQUIRE(asks_rightly(1));
    const auto one = in_child([&] { return asks_rightly(1000); });
    const auto other = in_child([&] { return asks_rightly(2000); });
    CHECK(asks_rightly(3000));
    CHECK(succeeds(one));
    CHECK(succeeds(other));
}

TEST_CASE("a client notices a daemon that starts later, and one whose home was made anew") {
    ClientHome home;
    const Client client;
    const auto query = client.prepare("reduce", {{"n", 4096}});
    CHECK(query.get().error().starts_with("no daemon answers at " + home.home.socket.string()));
    home.start();
    pin_reduce(home, 4096, 32);
    wait_until("the query sees the daemon", [&] { return tpb_of(query) == 32; });

    home.stop();
    std::filesystem::remove(home.home.generation());
    home.start();
    CHECK(client.get("reduce").error().empty());
    pin_reduce(home, 4096, 64);
    CHECK(tpb_of(query) == 64);
}

TEST_CASE("a program outlives a truncated generation file, and goes on seeing each change") {
    ClientHome home;
    home.start();
    pin_reduce(home, 4096, 32);
    const Client client;
    const auto query = client.prepare("reduce", {{"n", 4096}});
    REQUIRE(tpb_of(query) == 32);
    home.stop();
    resize_file(home.home.generation(), 0);
    CHECK(succeeds(in_child([&] { return tpb_of(query) == 32; })));

    home.start();
    pin_reduce(home, 4096, 64);
    CHECK(tpb_of(query) == 64);
    resize_file(home.home.generation(), 0);
    wait_until("the daemon has mended it", [&] { return file_size(home.home.generation()) >= 8; });
}

TEST_CASE("a program follows the next daemon after the home is deleted") {
    ClientHome home;
    auto& first = home.start();
    pin_reduce(home, 4096, 32);
    const Client client;
    const auto query = client.prepare("reduce", {{"n", 4096}});
    REQUIRE(tpb_of(query) == 32);
    SUBCASE("under its daemon") {}
    SUBCASE("once its daemon is dead") {
        kill(first.pid(), SIGKILL);
    }
    remove_all(home.home.state);
    first.wait();
    home.folder.write(home.home.settings, "tune_on_miss = false");
    home.start();
    pin_reduce(home, 4096, 64);
    CHECK(tpb_of(query) == 64);
}

TEST_CASE("a program that cannot attach the shared counter sees changes through the file") {
    TestFolder folder;
    Generation generation(folder.write("counter", "00000001"));
    CHECK(generation.follow_file());
    CHECK_FALSE(generation.mapped());
    const auto before = generation.read();
    generation.follow_file();
    CHECK(generation.read() == before);
    folder.write("counter", "00000002");
    generation.follow_file();
    CHECK(generation.read() > before);
}

TEST_CASE("a daemon under SIGSTOP is waited for once, and its snapshot answers meanwhile") {
    ClientHome home;
    const pid_t daemon = home.start().pid();
    pin_reduce(home, 4096, 32);
    const ScopedVariables impatient(Environment{{"KTUNE_TIMEOUT_MS", ""}});
    const Client client;
    kill(daemon, SIGSTOP);
    siginfo_t stopped{};
    waitid(P_PID, daemon, &stopped, WSTOPPED);
    CHECK(client.get("reduce", {{"n", 4096}}).value("tpb", 0) == 32);
    const auto untuned = client.prepare("reduce", {{"n", 5000}});
    for (int n = 1; n <= 20; ++n) CHECK(client.get("reduce", {{"n", n}}).value("tpb", 7) == 7);
    CHECK(untuned.get().error().find("(Connection timed out)") != std::string::npos);

    kill(daemon, SIGCONT);
    wait_until("the first request has been read",
               [&] { return home.call("status", Json::object())["lookups"]["pinned"] == 1; });
    CHECK(home.call("status", Json::object())["lookups"].value("default", 0) == 0);
    wait_until("the query sees the daemon", [&] { return tpb_of(untuned) == 128; });
}

TEST_CASE("with the daemon gone, its snapshot serves exact matches") {
    ClientHome home;
    home.start();
    pin_reduce(home, 4096, 32);
    const auto frozen = home.folder.write("frozen.jsonl", file_content(home.home.snapshot()));
    pin_reduce(home, 4096, 64);
    {
        const ScopedVariables variables(Environment{{"KTUNE_SNAPSHOT", frozen}});
        CHECK(Client().get("reduce", {{"n", 4096}}).value("tpb", 0) == 32);
    }
    home.stop();
    const Client client;
    CHECK(client.get("reduce", {{"n", 4096}}).value("tpb", 0) == 64);
    CHECK(client.get("reduce", {{"n", "2^12"}, {"dtype", "float"}}, 0).value("tpb", 0) == 64);
    CHECK(client.get("reduce", {{"n", 4096}, {"dtype", "int"}}).value("tpb", 7) == 7);
    CHECK(client.get("reduce", {{"n", 4097}}).value("tpb", 7) == 7);
    CHECK(client.get("reduce").value("tpb", 7) == 7);
}

}  // namespace ktune
