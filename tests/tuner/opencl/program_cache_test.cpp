#include <doctest/doctest.h>

#include <chrono>

#include "tests/support/folder.hpp"
#include "tests/tuner/trial/faulty.hpp"

namespace ktune {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
    return {fs::directory_iterator(folder), fs::directory_iterator()};
}

/// A program that was loaded from a binary has no source.
bool comes_from_cache(const Program& program, const fs::path& folder) {
    const auto built =
        build_program(test_backend().context(), test_backend().id(), program, {folder});
    std::size_t source_bytes = 0;
    clGetProgramInfo(built.get(), CL_PROGRAM_SOURCE, 0, nullptr, &source_bytes);
    return source_bytes <= 1;
}

}  // namespace

TEST_CASE("a program is built once for its source and options, and again if its file is damaged") {
    const TestFolder folder;
    const Program program{"kernel void k(global int* y) { y[0] = V; }", "-D V=1"};
    CHECK_FALSE(comes_from_cache(program, folder.path()));
    CHECK(comes_from_cache(program, folder.path()));

    const auto file = files_in(folder.path()).at(0);
    fs::resize_file(file, fs::file_size(file) / 2);
    CHECK_FALSE(comes_from_cache(program, folder.path()));
    CHECK(comes_from_cache(program, folder.path()));

    CHECK_FALSE(comes_from_cache({program.source, "-D V=2"}, folder.path()));
}

TEST_CASE("trimming removes the files that were used longest ago") {
    const TestFolder folder;
    auto date = fs::file_time_type::clock::now();
    for (const auto* name : {"newest", "driver/a/middle", "driver/b/oldest"}) {
        fs::last_write_time(folder.write(name, std::string(100, 'x')),
                            date -= std::chrono::hours(1));
    }
    CHECK_FALSE(trim_cache(folder.path(), 300));
    CHECK(trim_cache(folder.path(), 299));
    CHECK_FALSE(exists(folder.path() / "driver/b"));
    CHECK(exists(folder.path() / "driver/a/middle"));
    CHECK(exists(folder.path() / "newest"));
}

}  // namespace ktune
