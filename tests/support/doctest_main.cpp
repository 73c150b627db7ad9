#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/support/folder.hpp"

int main(int argc, char** argv) {
    // No test may touch the user's own daemon or caches. Tests that use OpenCL in this process
    // share one PoCL cache, which stays in the build folder.
    const ktune::TestFolder home;
    setenv("KTUNE_HOME", home.path().c_str(), 1);
    setenv("POCL_CACHE_DIR", (ktune::build_folder() / "pocl-cache").c_str(), 0);
    unsetenv("KTUNE_SOCKET");
    unsetenv("KTUNE_SNAPSHOT");
    return doctest::Context(argc, argv).run();
}
