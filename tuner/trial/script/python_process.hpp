#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "tuner/base/child.hpp"
#include "tuner/base/descriptor.hpp"
#include "tuner/base/error.hpp"

namespace ktune {

/// A Python process has ended, or has not answered in time.
class PythonLost : public Error {
public:
    PythonLost(const std::string& message, std::string printed, bool timed_out)
        : Error(message), printed(std::move(printed)), timed_out(timed_out) {}

    std::string printed;  ///< The end of what it wrote since the last `allow`.
    bool timed_out;
};

/// A Python program whose standard input is a socket to us. What it prints goes on to our standard
/// error. It is killed with this object, and all that talks to it throws PythonLost.
class PythonProcess {
public:
    /// `code` is the program's text. Throws Error if `python` cannot be started.
    PythonProcess(const std::string& python, const std::string& code);

    /// Sets the deadline of all that follows.
    void allow(double limit_s);

    void send(std::span<const std::byte> bytes);
    void receive(std::span<std::byte> bytes);
    [[nodiscard]] std::string receive_line();

private:
    void wait_for(short event);
    bool take_printed();
    [[noreturn]] void report_end();

    Descriptor socket_;
    Descriptor output_;
    std::string printed_;
    std::chrono::steady_clock::time_point deadline_;
    std::optional<Child> child_;
};

}  // namespace ktune
