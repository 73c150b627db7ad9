#include "clients/cli/capture/layered_run.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <cstring>

#include <csignal>
#include <cstdlib>

#include "clients/cli/capture/loader.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "service/protocol/environment.hpp"
#include "service/protocol/location.hpp"
#include "tuner/base/child.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/json/text.hpp"
#include "tuner/base/private_folder.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune::cli {
namespace {

/// Beside the programs in a build tree and a wheel, and below the libraries when it is installed.
std::filesystem::path find_layer() {
    const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    auto path = programs / layer_file;
    if (!exists(path))
        path = (programs / KTUNE_PROGRAMS_TO_LIBRARIES / "ktune" / layer_file).lexically_normal();
    if (!exists(path))
        throw Error(fmt::format("{} is missing; install it with ktune", path.string()));
    if (path.string().find(':') != std::string::npos) {
        throw Error(fmt::format("OpenCL cannot load {}, whose path has a colon", path.string()));
    }
    return path;
}

/// Its blocks are allocated now, since a full disk would kill a program that writes to the mapping.
std::shared_ptr<capture::Tally> make_tally(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!file || (errno = posix_fallocate(file.get(), 0, sizeof(capture::Tally))) != 0)
        fail_write(path);
    auto tally = capture::map_tally(path);
    if (!tally) fail_write(path);
    return tally;
}

/// Holds back the signals that would end us ahead of the program.
class SignalRelay {
public:
    SignalRelay() {
        sigemptyset(&signals_);
        for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
            sigaddset(&signals_, number);
        }
        pthread_sigmask(SIG_BLOCK, &signals_, &before_);
    }
    SignalRelay(const SignalRelay&) = delete;
    SignalRelay& operator=(const SignalRelay&) = delete;

    ~SignalRelay() {
        const timespec at_once{};
        while (sigtimedwait(&signals_, nullptr, &at_once) > 0) continue;
        pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }

    /// Passes them on until the program ends, but for the terminal's, which it gets by itself.
    int await(Child& program) const {
        while (!program.ends_within(std::chrono::seconds(0))) {
            siginfo_t signal{};
            const int number = sigwaitinfo(&signals_, &signal);
            if (number > 0 && number != SIGCHLD && signal.si_code != SI_KERNEL)
                program.send(number);
        }
        return program.wait();
    }

private:
    sigset_t signals_{};
    sigset_t before_{};
};

int run_program(const Arguments& arguments, const Variables& variables) {
    const SignalRelay relay;
    std::optional<Child> program;
    try {
        program.emplace(arguments.passed,
                        ChildOptions{.output = arguments.has("json") ? STDERR_FILENO : -1,
                                     .environment = variables,
                                     .inherits_descriptors = true});
    } catch (const Error& error) {
        throw InputError(error.what());
    }
    const int status = relay.await(*program);
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    // A shell would have said so, but it sees only us.
    const int signal = WTERMSIG(status);
    if (signal != SIGINT && signal != SIGPIPE) {
        tell(printable(fmt::format("ktune: {} died of signal {} ({})", arguments.passed.front(),
                                   signal, strsignal(signal))));
    }
    return 128 + signal;
}

void tell_of_absence(const std::string& program, const LoaderChoice& loader) {
    const auto why =
        loader.without_layers.empty()
            ? "Either it made no OpenCL call, or it cleared its environment, or it brings a loader "
              "that has no layers, which --system-loader overrides."
            : fmt::format(
                  "The loader {} has no layers, and no other is here; install ocl-icd 2.3 "
                  "(Debian's ocl-icd-libopencl1).",
                  loader.without_layers);
    tell(printable(
        fmt::format("ktune: warning: {} never loaded the OpenCL layer. {}", program, why)));
}

}  // namespace

Option system_loader_option() {
    return {.name = "system-loader",
            .help = "put the system's OpenCL loader in front of one that the program brings"};
}

void require_program(const Arguments& arguments, const std::string& command) {
    if (arguments.words.empty() && !arguments.passed.empty()) return;
    throw InputError(fmt::format("put the program after --, as in `ktune {} -- {} ..`", command,
                                 arguments.words.empty() ? "PROGRAM" : arguments.words.front()));
}

std::filesystem::path captured_programs() {
    return absolute(user_home().state / "captured");
}

LayeredRun run_under_layer(const Arguments& arguments, capture::Settings settings) {
    const PrivateFolder scratch(std::filesystem::temp_directory_path() / "ktune-layer-");
    settings.tally = scratch.path() / "tally";
    settings.programs = captured_programs();
    LayeredRun run{.tally = make_tally(settings.tally)};

    const auto& program = arguments.passed.front();
    auto loader = choose_loader(program, scratch.path(), arguments.has("system-loader"));
    // Some loaders cut the list at its first colon, so that child processes keep only the first.
    loader.variables["OPENCL_LAYERS"] = listed_first(find_layer(), "OPENCL_LAYERS");
    loader.variables[capture::settings_variable] = to_json_text(settings);
    // The program may change its folder.
    for (const char* name : {"KTUNE_HOME", "KTUNE_SOCKET", "KTUNE_SNAPSHOT"}) {
        const char* path = std::getenv(name);
        if (path != nullptr && *path != '\0')
            loader.variables[name] = std::filesystem::absolute(path);
    }
    run.status = run_program(arguments, loader.variables);
    if (run.tally->loads == 0) tell_of_absence(program, loader);
    if (const auto more = run.tally->launches_past_rows.load(); more > 0) {
        tell(
            fmt::format("ktune: warning: only the first {} kernels and sizes are listed; {} more "
                        "launches were of others",
                        capture::Tally::most_rows, more));
    }
    return run;
}

int program_status(const Json& result) {
    return result.at("status");
}

}  // namespace ktune::cli
