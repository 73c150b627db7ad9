#include "clients/cli/daemon/programs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "tuner/base/descriptor.hpp"
#include "tuner/base/error.hpp"

namespace ktune::cli {

pid_t spawn_program(const std::vector<std::string>& words, const Streams& given) {
    std::signal(SIGCHLD, SIG_DFL);  // If our caller ignores it, waitpid gives no status.
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const auto& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, given.output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, given.errors, STDERR_FILENO);
    if (given.input < 0) {
        posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    } else {
        posix_spawn_file_actions_adddup2(&streams, given.input, STDIN_FILENO);
    }
    // A daemon that kept a pipe of our caller's open would leave the caller waiting for its end.
    posix_spawn_file_actions_addclosefrom_np(&streams, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    pid_t child = 0;
    const int error =
        posix_spawnp(&child, pointers[0], &streams, &attributes, pointers.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    if (error != 0) throw Error(fmt::format("cannot run {}: {}", words[0], std::strerror(error)));
    return child;
}

std::filesystem::path program_beside(const std::string& name) {
    auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
    if (!std::filesystem::exists(path)) {
        throw Error(fmt::format("{} is missing; install it in the folder of ktune", path.string()));
    }
    return path;
}

ProgramOutput run_to_end(const std::vector<std::string>& words) {
    // A file, since a pipe would not end while a process that the program leaves behind holds it.
    const Descriptor file(memfd_create("output", MFD_CLOEXEC));
    const pid_t child = spawn_program(words, {.output = file.get(), .errors = file.get()});
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;

    std::string text(lseek(file.get(), 0, SEEK_END), '\0');
    if (pread(file.get(), text.data(), text.size(), 0) < 0) text.clear();
    if (text.ends_with('\n')) text.pop_back();
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), std::move(text)};
}

}  // namespace ktune::cli
