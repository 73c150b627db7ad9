#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace ktune {
namespace {

std::vector<char*> c_strings(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const auto& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

std::string built(const std::string& program) {
    const char* folder = std::getenv("KTUNE_TEST_PROGRAMS");
    return (folder != nullptr ? folder : build_folder() / "bin") / program;
}

TestProcess::TestProcess(const std::vector<std::string>& words, const Environment& environment,
                         const std::filesystem::path& folder) {
    std::vector<std::string> variables;
    for (const auto& [name, value] : environment) variables.push_back(name + "=" + value);
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string variable = *entry;
        if (!environment.contains(variable.substr(0, variable.find('=')))) {
            variables.push_back(variable);
        }
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, (streams_.path() / "out").c_str(),
                                     O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, (streams_.path() / "err").c_str(),
                                     O_WRONLY | O_CREAT, 0600);
    if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    const int error = posix_spawnp(&pid_, words.at(0).c_str(), &actions, nullptr,
                                   c_strings(words).data(), c_strings(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
}

TestProcess::~TestProcess() {
    if (running()) kill(pid_, SIGKILL);
    reap(0);
}

void TestProcess::reap(int options) {
    int status = 0;
    if (status_ || waitpid(pid_, &status, options) != pid_) return;
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool TestProcess::running() {
    reap(WNOHANG);
    return !status_;
}

std::string TestProcess::err() const {
    return file_content(streams_.path() / "err");
}

Outcome TestProcess::wait() {
    reap(0);
    return {.status = status_.value(), .out = file_content(streams_.path() / "out"), .err = err()};
}

Outcome run_program(const std::vector<std::string>& words, const Environment& environment,
                    const std::filesystem::path& folder) {
    return TestProcess(words, environment, folder).wait();
}

bool may_lack(const std::string& need) {
    const char* listed = std::getenv("KTUNE_TEST_MAY_LACK");
    return listed == nullptr ||
           (" " + std::string(listed) + " ").find(" " + need + " ") != std::string::npos;
}

bool skips_without(const std::string& program) {
    return may_lack(program) && run_program({"sh", "-c", "command -v \"$0\"", program}).status != 0;
}

void wait_until(const std::string& event, const std::function<bool()>& happened) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (!happened()) {
        if (std::chrono::steady_clock::now() > deadline) {
            throw std::runtime_error("waited in vain until " + event);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

}  // namespace ktune
