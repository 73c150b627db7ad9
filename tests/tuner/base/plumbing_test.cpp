#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "tests/support/folder.hpp"
#include "tuner/base/child.hpp"
#include "tuner/base/descriptor.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/staged_file.hpp"
#include "tuner/base/text.hpp"

namespace ktune {

TEST_CASE("a staged file changes nothing until it is committed, and leaves nothing behind") {
    const TestFolder folder;
    const auto path = folder.write("kept", "old");
    {
        const StagedFile staged(path);
        std::ofstream(staged.path()) << "dropped";
    }
    CHECK(file_content(path) == "old");
    replace_file(path, {"ne", "w"});
    CHECK(file_content(path) == "new");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
    CHECK_THROWS_AS(replace_file(folder.path() / "absent/file", {""}), InputError);
}

TEST_CASE("text is repaired as it was when kernels' hashes were stored") {
    CHECK(plain_text("\xEF\xBB\xBFx\r\ny\rz") == "x\ny\nz");
    CHECK(plain_text("caf\xE9 \xC0\xB0 \xE9") == "caf\uFFFD \uFFFD\uFFFD \uFFFD");
}

TEST_CASE("base64 is on one line, and anything else is refused") {
    CHECK(to_base64("\xFF\xFEk!") == "//5rIQ==");
    CHECK(to_base64(std::string(300, '\0')) == std::string(400, 'A'));
    CHECK(from_base64("//5rIQ==") == "\xFF\xFEk!");
    CHECK(from_base64("") == "");
    for (const auto* bad : {"AAA", "AAA\nAAAA", "AA=A", "A===", "AA{A", "AA\xFF="}) {
        CHECK_FALSE(from_base64(bad));
    }
}

TEST_CASE("a child gets the changed environment, and a failure to start names its cause") {
    setenv("KTUNE_DROPPED", "1", 1);
    Child child({"sh", "-c", "exit $KTUNE_ADDED$KTUNE_DROPPED"},
                {.environment = {{"KTUNE_ADDED", "7"}, {"KTUNE_DROPPED", std::nullopt}}});
    CHECK(child.ends_within(std::chrono::minutes(1)));
    CHECK(WEXITSTATUS(child.wait()) == 7);
    CHECK_THROWS_WITH(Child({"/absent"}, {}), "cannot run /absent: No such file or directory");
}

TEST_CASE("a contained child that passes its limit is killed with its own children") {
    int ends[2] = {};
    REQUIRE(pipe2(ends, O_CLOEXEC) == 0);
    const Descriptor output(ends[0]);
    Child child({"sh", "-c", "sleep 999 & echo; wait"}, {.output = ends[1], .contained = true});
    close(ends[1]);
    char byte = 0;
    CHECK(read(output.get(), &byte, 1) == 1);
    CHECK_FALSE(child.ends_within(std::chrono::milliseconds(1)));
    CHECK(WTERMSIG(child.kill()) == SIGKILL);
    // The pipe ends only when `sleep` has gone too.
    CHECK(read(output.get(), &byte, 1) == 0);
}

}  // namespace ktune
