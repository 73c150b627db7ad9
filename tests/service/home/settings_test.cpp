#include "service/home/settings.hpp"

#include <doctest/doctest.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "service/home/log.hpp"
#include "tests/support/specs.hpp"

namespace ktune::service {
namespace {

TEST_CASE("the sample settings show the true defaults") {
    std::istringstream sample(file_content(source_folder() / "service/systemd/ktuned.toml"));
    std::string uncommented;
    int keys = 0;
    for (std::string line; std::getline(sample, line);) {
        if (!line.starts_with("# ") || line.find(" = ") == std::string::npos) continue;
        uncommented += line.substr(2) + '\n';
        ++keys;
    }
    CHECK(keys == 22);
    const TestFolder folder;
    CHECK(read_settings(folder.write("all.toml", uncommented)) == Settings{});
}

TEST_CASE(
    "settings saved with a BOM and any line ends are read, and a bad one is named with its line") {
    const TestFolder folder;
    const auto path = folder.write("s.toml", "\xef\xbb\xbfquiet_s = 2\r\rimports = ['a.json']\r\n");
    CHECK(read_settings(path) == Settings{.quiet_s = 2, .imports = {folder.path() / "a.json"}});
    const auto refused = [&](const char* text, const char* message) {
        CHECK_THROWS_WITH(std::ignore = read_settings(folder.write(path, text)),
                          (path.string() + message).c_str());
    };
    refused("\nQuiet_s = 1", R"(:2: unknown key "Quiet_s"; did you mean "quiet_s"?)");
    refused("background_duty = 0", ":1: background_duty must be a number from 0.01 to 1");
    refused("builders = 1.5", ":1: builders must be a whole number from 0 to 256");
    refused("tune_on_miss = 'no'", ":1: tune_on_miss must be true or false");
}

TEST_CASE("SIGHUP reloads the settings, unless they are bad") {
    TestHome home("max_upload_mb = 0");
    auto& daemon = home.start();
    const Json chunk{{"data", "aGVsbG8="}, {"last", true}};
    const auto reload = [&](const char* settings, const char* logged) {
        home.folder.write(home.home.settings, settings);
        kill(daemon.pid(), SIGHUP);
        wait_until(logged, [&] { return daemon.err().find(logged) != std::string::npos; });
    };
    reload("max_upload_mb = ", "the settings stay as they were");
    CHECK(error_kind(home, "upload", chunk) == "limit");
    reload("max_upload_mb = 1", "read the settings again");
    CHECK(file_content(home.home.data() / home.call("upload", chunk).at("hash")) == "hello");
}

TEST_CASE("the log keeps an event on one line, and stays within its limit") {
    const TestFolder folder;
    const auto path = folder.path() / "log";
    Log log(path, 100);
    for (int event = 0; event < 6; ++event) log.info("event\n" + std::to_string(event));
    CHECK(file_size(path) <= 100);
    CHECK(file_content(path).ends_with(" event 5\n"));
    CHECK(file_content(path.string() + ".1").ends_with(" event 2\n"));
}

}  // namespace
}  // namespace ktune::service
