#include "clients/cli/daemon/programs.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tuner/base/child.hpp"
#include "tuner/base/descriptor.hpp"
#include "tuner/base/error.hpp"

namespace ktune::cli {

std::filesystem::path program_beside(const std::string& name) {
    auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
    if (!std::filesystem::exists(path)) {
        throw Error(fmt::format("{} is missing; install it in the folder of ktune", path.string()));
    }
    return path;
}

ProgramOutput run_to_end(const std::vector<std::string>& words,
                         const std::map<std::string, std::optional<std::string>>& environment) {
    // A file, since a pipe would not end while a process that the program leaves behind holds it.
    const Descriptor file(memfd_create("output", MFD_CLOEXEC));
    const int status =
        Child(words, {.output = file.get(), .errors = file.get(), .environment = environment})
            .wait();

    std::string text(lseek(file.get(), 0, SEEK_END), '\0');
    if (pread(file.get(), text.data(), text.size(), 0) < 0) text.clear();
    if (text.ends_with('\n')) text.pop_back();
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), std::move(text)};
}

}  // namespace ktune::cli
