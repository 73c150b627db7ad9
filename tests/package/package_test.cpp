#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "tests/support/daemon.hpp"

namespace ktune {
namespace {

namespace fs = std::filesystem;

std::string output_of(const std::vector<std::string>& words, const Environment& environment = {},
                      const fs::path& folder = {}) {
    const auto outcome = run_program(words, environment, folder);
    INFO(words[0], ": ", outcome.out, outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
}

/// Copies the consumer out of the checkout, and configures it into `folder`/build.
fs::path configure_consumer(const fs::path& folder, std::vector<std::string> options) {
    fs::copy(source_folder() / "tests/package/consumer", folder);
    options.insert(options.begin(), {KTUNE_CMAKE, "-B", "build"});
    output_of(options, {}, folder);
    return folder / "build";
}

fs::path build_consumer(const fs::path& folder, std::vector<std::string> options) {
    auto build = configure_consumer(folder, std::move(options));
    output_of({KTUNE_CMAKE, "--build", build});
    return build;
}

}  // namespace

TEST_CASE("an installation that was moved tunes, and serves programs built against it") {
    TestHome home;
    const auto& folder = home.folder.path();
    const auto prefix = folder / "moved";
    output_of({KTUNE_CMAKE, "--install", build_folder(), "--prefix", folder / "installed"});
    fs::rename(folder / "installed", prefix);

    const auto consumer = folder / "consumer";
    const auto by_cmake =
        build_consumer(consumer, {"-DLAUNCHES=ON", "-DCMAKE_PREFIX_PATH=" + prefix.string()});
    auto environment = home.environment;
    environment["KTUNE_TIMEOUT_MS"] = "60000";
    environment["PKG_CONFIG_PATH"] = prefix / KTUNE_LIBDIR / "pkgconfig";
    output_of(
        {"sh", "-ec",
         "cc -std=c99 -pedantic -Wall -Werror ask.c -o ask $(pkg-config --cflags --libs ktune)\n"
         "c++ -std=c++17 -Wall -Wextra -Wconversion -Wshadow -Werror launch.cpp -o launch "
         "$(pkg-config --cflags --libs ktune-kernel OpenCL)"},
        environment, consumer);

    CHECK(output_of({by_cmake / "ask"}, environment) == "default none\n");
    const auto tuned = Json::parse(output_of(
        {prefix / "bin/ktune", "tune", "axpy", "n=1000", "--budget", "2", "--json"}, environment));
    const auto daemon = fs::path("/proc") / home.call("hello", Json::object())["pid"].dump();
    CHECK(fs::equivalent(daemon / "exe", prefix / "bin/ktuned"));
    const auto expected = "tuned " + tuned["config"]["tpb"].dump() + "\n";
    CHECK(output_of({by_cmake / "ask"}, environment) == expected);
    CHECK(output_of({by_cmake / "launch"}, environment) == expected);
    // It would warn if the installed layer did not start.
    const auto layered =
        run_program({prefix / "bin/ktune", "exec", "--", by_cmake / "launch"}, environment);
    CHECK(layered.out + layered.err == expected);
    environment["LD_LIBRARY_PATH"] = prefix / KTUNE_LIBDIR;
    CHECK(output_of({consumer / "ask"}, environment) == expected);
    CHECK(output_of({consumer / "launch"}, environment) == expected);
}

TEST_CASE(
    "FetchContent gives a C project the client with only nlohmann-json, and installs nothing") {
    const TestHome home;
    std::vector<std::string> options{"-DKTUNE_SOURCE=" + source_folder().string()};
    for (const std::string package :
         {"Boost", "OpenCL", "SQLite3", "fmt", "tomlplusplus", "ZLIB"}) {
        options.push_back("-DCMAKE_DISABLE_FIND_PACKAGE_" + package + "=ON");
    }
    const auto built = build_consumer(home.folder.path() / "consumer", options);
    const auto prefix = home.folder.path() / "installed";
    output_of({KTUNE_CMAKE, "--install", built, "--prefix", prefix});
    CHECK(output_of({"find", ".", "-type", "f,l"}, {}, prefix) == "./bin/ask\n");
    CHECK(output_of({prefix / "bin/ask"}, home.environment) == "default none\n");
}

// Compiling it all once more would take minutes, so this reads what the build would do.
TEST_CASE("FetchContent offers the Kernels, and builds nothing of the daemon") {
    const TestFolder folder;
    const auto build = configure_consumer(
        folder.path() / "consumer",
        {"-GNinja", "-DLAUNCHES=ON", "-DKTUNE_SOURCE=" + source_folder().string(),
         "-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_SQLite3=ON"});
    const auto plans = [&](const std::string& target, const std::string& part) {
        return output_of({"ninja", "-t", "commands", target}, {}, build).find(part) !=
               std::string::npos;
    };
    CHECK(plans("all", "libktune-kernel.a"));
    CHECK(plans("ask", "libktune_answers.a"));
    CHECK_FALSE(plans("all", "libktune-cuda.a"));
    CHECK(plans("ktune_cuda_kernel", "libktune-cuda.a"));
    CHECK_FALSE(plans("all", "service/server"));
    CHECK_FALSE(plans("CMakeFiles/launch.dir/launch.cpp.o", "OPENCL_VERSION"));
}

TEST_CASE("libktune exports only its own names, and needs none of the daemon's libraries") {
    const auto library = build_folder() / "lib/libktune.so";
    std::istringstream names(output_of({"nm", "-D", "--defined-only", "-j", library}));
    int count = 0;
    for (std::string name; names >> name; ++count) CHECK(name.starts_with("ktune_"));
    CHECK(count > 0);
    const auto needed = output_of({"readelf", "-d", library});
    for (const char* other : {"OpenCL", "boost", "sqlite", "systemd", "cuda", "nvrtc"}) {
        CHECK(needed.find(std::string("[lib") + other) == std::string::npos);
    }
}

TEST_CASE("the Debian package holds the product and names what it needs" *
          doctest::skip(skips_without("dpkg-shlibdeps") || skips_without("file"))) {
    const TestFolder folder;
    output_of({KTUNE_CPACK, "--config", build_folder() / "CPackConfig.cmake", "-B", folder.path()});
    const auto described = output_of(
        {"sh", "-ec", "dpkg-deb -I ktune_*.deb; dpkg-deb -c ktune_*.deb"}, {}, folder.path());
    for (const char* part :
         {"libsqlite3-0", "libopencl1", "libstdc++6", "opencl-icd", "postinst", "/usr/bin/ktuned\n",
          "/usr/bin/ktune-worker\n", "/usr/include/ktune.h\n", "/libktune.so.0 ",
          "/usr/lib/sysusers.d/ktune.conf\n", "/systemd/system/ktuned.socket\n",
          "/man1/ktune.1.gz\n", "/man1/ktuned.1.gz\n", "/doc/ktune/changelog.gz\n",
          "/bash-completion/completions/ktune\n"}) {
        CHECK_MESSAGE(described.find(part) != std::string::npos, std::string(part));
    }
    CHECK(described.find("/usr/local") == std::string::npos);
    CHECK(std::regex_search(described, std::regex(R"(Maintainer: [\w ]+ <[\w.]+@[\w.-]+>\n)")));

    output_of({"sh", "-ec", "dpkg-deb -x ktune_*.deb root"}, {}, folder.path());
    const auto docs = folder.path() / "root/usr/share/doc/ktune";
    for (const char* linked : {"examples/lookup.c", "docs/../clients/examples/blur/blur.toml",
                               "docs/../service/systemd/ktuned.toml"}) {
        CHECK_MESSAGE(exists(docs / linked), std::string(linked));
    }
}

}  // namespace ktune
