#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <boost/program_options.hpp>
#include <csignal>
#include <iostream>

#include "service/server/instance.hpp"
#include "service/server/server.hpp"

namespace ktune::service {
namespace {

namespace options = boost::program_options;

/// Forks. The parent ends as soon as the child has closed the returned pipe, with the status that
/// the child wrote to it. Until then the child keeps standard error, for its reasons.
Descriptor leave_terminal() {
    std::array<int, 2> ends{};
    close_range(STDERR_FILENO + 1, ~0U, 0);
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start");
    const Descriptor reading(ends[0]);
    Descriptor writing(ends[1]);
    if (child == 0) {
        setsid();
        return writing;
    }
    writing = Descriptor();
    char status = 1;
    _exit(read(reading.get(), &status, 1) == 1 ? status : 1);
}

void tell_parent(Descriptor& parent, char status) {
    if (!parent) return;
    const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        dup2(nowhere.get(), stream);
    const Descriptor pipe = std::move(parent);
    std::ignore = write(pipe.get(), &status, 1);
}

int run_daemon(int argc, char** argv, Descriptor& parent) {
    options::options_description known("Options");
    known.add_options()("detach", "go into the background once a daemon serves the home");
    known.add_options()("system", "serve every user of the machine, from /var/lib/ktune");
    known.add_options()("settings", options::value<std::string>()->value_name("FILE"),
                        "read the settings from FILE");
    known.add_options()("version", "print the version");
    known.add_options()("help,h", "print this help");
    options::variables_map given;
    options::store(options::command_line_parser(argc, argv).options(known).positional({}).run(),
                   given);
    if (given.count("help") != 0) {
        std::cout << "usage: ktuned [OPTION..]\n\nTunes OpenCL and CUDA kernels, and serves the "
                     "winners.\n`ktune` starts it when it is needed.\n\n"
                  << known << "\nExample:\n  KTUNE_HOME=/tmp/trial ktuned\n";
        return 0;
    }
    if (given.count("version") != 0) {
        std::cout << "ktuned " KTUNE_VERSION "\n";
        return 0;
    }

    ServerOptions server{.system = given.count("system") != 0};
    server.home =
        server.system && std::getenv("KTUNE_HOME") == nullptr ? system_home() : user_home();
    if (given.count("settings") != 0) {
        server.home.settings = std::filesystem::absolute(given["settings"].as<std::string>());
        if (!exists(server.home.settings))
            throw InputError("there is no file " + server.home.settings.string());
    }
    server.worker_program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("ktune-worker");

    // A write to a worker that has died, or past a limit on a file's size, must be a plain error.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    // Each further arena would keep what a Job has freed.
    mallopt(M_ARENA_MAX, 2);
    // Left to itself this limit rises with the largest reply, and so does the memory that is kept.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    if (server.system) umask(022);
    const bool detach = given.count("detach") != 0;
    if (detach) parent = leave_terminal();
    try {
        serve(server, [&] { tell_parent(parent, 0); });
    } catch (const AlreadyServed&) {
        if (!detach) throw;
    }
    return 0;
}

}  // namespace
}  // namespace ktune::service

int main(int argc, char** argv) {
    ktune::Descriptor parent;
    char status = 1;
    try {
        status = static_cast<char>(ktune::service::run_daemon(argc, argv, parent));
    } catch (const std::exception& error) {
        std::cerr << "ktuned: " << error.what() << '\n';
        const bool bad_input =
            dynamic_cast<const ktune::InputError*>(&error) != nullptr ||
            dynamic_cast<const boost::program_options::error*>(&error) != nullptr;
        status = bad_input ? 2 : 1;
    }
    ktune::service::tell_parent(parent, status);
    return status;
}
