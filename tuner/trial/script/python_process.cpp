#include "tuner/trial/script/python_process.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "tuner/base/text.hpp"
#include "tuner/trial/script/own_packages.hpp"

namespace ktune {
namespace {

constexpr std::size_t kept_python_output_bytes = 4000;

/// With `-c`, Python would import from the working folder, which may be anybody's.
constexpr const char* python_bootstrap =
    "import os, sys; sys.path = list(filter(None, sys.path)); exec(os.environ.pop('KTUNE_CODE'))";

/// A bare name means the Python of the wheel's environment first, which need not be in `PATH`.
std::string python_program(const std::string& python) {
    const auto packages = own_python_packages();
    if (!packages || !packages->string().ends_with("-packages")) return python;
    const auto own = (*packages / "../../../bin").lexically_normal() / python;
    return std::filesystem::exists(own) ? own.string() : python;
}

}  // namespace

PythonProcess::PythonProcess(const std::string& python, const std::string& code) {
    const auto socket = connect_pair(socket_);
    const auto output = connect_pair(output_);
    child_.emplace(std::vector<std::string>{python_program(python), "-u", "-c", python_bootstrap},
                   ChildOptions{.input = socket.get(),
                                .output = output.get(),
                                .errors = output.get(),
                                .environment = {{"KTUNE_CODE", code}, {"PYTHONHASHSEED", "0"}},
                                .contained = true});
}

void PythonProcess::allow(double limit_s) {
    printed_.clear();
    deadline_ =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(std::llround(limit_s * 1e3));
}

void PythonProcess::send(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        wait_for(POLLOUT);
        const auto sent =
            ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN) report_end();
        if (sent > 0) bytes = bytes.subspan(sent);
    }
}

void PythonProcess::receive(std::span<std::byte> bytes) {
    while (!bytes.empty()) {
        wait_for(POLLIN);
        const auto got = recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        if (got <= 0) report_end();
        bytes = bytes.subspan(got);
    }
}

std::string PythonProcess::receive_line() {
    // Lines are short, and what follows one must stay in the socket.
    std::string line;
    for (char letter = 0; letter != '\n'; line += letter)
        receive(std::as_writable_bytes(std::span(&letter, 1)));
    return line;
}

void PythonProcess::wait_for(short event) {
    while (true) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(
            deadline_ - std::chrono::steady_clock::now());
        std::array<pollfd, 2> watched{{{socket_.get(), event, 0}, {output_.get(), POLLIN, 0}}};
        poll(watched.data(), watched.size(),
             static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000)));
        if (watched[1].revents != 0) take_printed();
        if (watched[0].revents != 0) return;
        if (left.count() > 0) continue;
        child_->kill();
        throw PythonLost("does not answer", plain_text(printed_), true);
    }
}

bool PythonProcess::take_printed() {
    std::array<char, 16384> bytes{};
    const auto got = recv(output_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (got == 0) output_ = Descriptor();
    if (got <= 0) return false;
    std::fwrite(bytes.data(), 1, got, stderr);
    printed_.append(bytes.data(), got);
    printed_.erase(0, printed_.size() - std::min(printed_.size(), kept_python_output_bytes));
    return true;
}

void PythonProcess::report_end() {
    // Python closes the socket a moment before it has printed all and has its status.
    static_cast<void>(child_->ends_within(std::chrono::seconds(2)));
    const int status = child_->kill();
    while (take_printed()) {
    }
    throw PythonLost(ending_text(status), plain_text(printed_), false);
}

}  // namespace ktune
