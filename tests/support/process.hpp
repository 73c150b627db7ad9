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

/// The path of one of the built programs, which KTUNE_TEST_PROGRAMS may move to another folder.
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

/// Whether a test may be skipped for want of `need`. `./dev test` lists in KTUNE_TEST_MAY_LACK what
/// it cannot provide; without that variable, anything may be lacking.
[[nodiscard]] bool may_lack(const std::string& need);

/// For `doctest::skip`: the program is not installed, and may be lacking.
[[nodiscard]] bool skips_without(const std::string& program);

/// Returns once `happened` holds. Throws, naming `event`, if two minutes pass first.
void wait_until(const std::string& event, const std::function<bool()>& happened);

}  // namespace ktune
