#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/folder.hpp"

namespace ktune {

using Environment = std::map<std::string, std::string>;

struct Outcome {
    int status = 0;  ///< The exit status, or 128 and the signal.
    std::string out;
    std::string err;
};

/// The path of one of the built programs.
[[nodiscard]] std::string built(const std::string& program);

/// A running program, killed if it outlives its owner.
class TestProcess {
public:
    /// `environment` is added to this process's own.
    explicit TestProcess(const std::vector<std::string>& words, const Environment& environment = {},
                         const std::filesystem::path& folder = {});
    ~TestProcess();

    [[nodiscard]] pid_t pid() const { return pid_; }
    [[nodiscard]] bool running();

    /// What it has written to standard error so far.
    [[nodiscard]] std::string err() const;

    Outcome wait();

private:
    void reap(int options);

    TestFolder streams_;
    pid_t pid_ = 0;
    std::optional<int> status_;
};

/// Runs a program to its end.
Outcome run_program(const std::vector<std::string>& words, const Environment& environment = {},
                    const std::filesystem::path& folder = {});

/// For skipping a test whose tool is not installed.
[[nodiscard]] bool lacks_program(const std::string& name);

/// Returns once `happened` holds. Throws, naming `event`, if two minutes pass first.
void wait_until(const std::string& event, const std::function<bool()>& happened);

}  // namespace ktune
