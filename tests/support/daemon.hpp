#pragma once

#include <memory>
#include <string>
#include <vector>

#include "service/protocol/channel.hpp"
#include "service/protocol/location.hpp"
#include "tests/support/process.hpp"

namespace ktune {

/// A fresh `KTUNE_HOME`. Whichever daemon serves it is stopped when it goes.
class TestHome {
public:
    /// `settings` is the settings file. By default no miss starts a Job.
    explicit TestHome(const std::string& settings = "tune_on_miss = false\n");
    ~TestHome();

    /// For the test's own files; commands run in it.
    TestFolder folder;
    Home home;
    Environment environment;

    /// Runs `ktune` with these words.
    Outcome ktune(std::vector<std::string> words) const;

    /// The `--json` output of a command. Throws, with its standard error, if it fails.
    Json ktune_json(std::vector<std::string> words) const;

    /// Starts `ktuned` as a child, and waits until it answers.
    TestProcess& start();

    /// Stops the daemon, if one answers, and waits until it is gone.
    void stop();

    [[nodiscard]] Channel connect() const;

    /// One request on a connection of its own.
    Json call(const std::string& method, const Json& params) const;

private:
    std::unique_ptr<TestProcess> daemon_;
};

}  // namespace ktune
