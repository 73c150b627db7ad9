#include "service/worker/server.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <new>

#include "service/protocol/messages.hpp"
#include "service/worker/messages.hpp"
#include "service/worker/methods.hpp"

namespace ktune::worker {
namespace {

/// Takes standard output for the answers, and sends what others print there to standard error.
class Replies {
public:
    Replies() : file_(fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w"), std::fclose) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }

    void send(const Json& message) const {
        const auto line = to_line(message);
        if (!file_ || std::fputs(line.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
            std::_Exit(1);
        }
    }

private:
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Drivers read these as they load. What the user has set stands, unless that cache is in doubt.
void set_driver_variables(const std::filesystem::path& cache) {
    const bool overrule = std::getenv("KTUNE_OWN_CACHES") != nullptr;
    for (const auto& [variable, folder] :
         {std::pair{"POCL_CACHE_DIR", "pocl"}, std::pair{"CUDA_CACHE_PATH", "nvidia"},
          std::pair{"NEO_CACHE_DIR", "intel"}, std::pair{"AMD_COMGR_CACHE_DIR", "amd"},
          std::pair{"MESA_SHADER_CACHE_DIR", "mesa"}}) {
        setenv(variable, (cache / folder).c_str(), overrule ? 1 : 0);
    }
    // The other drivers make their folders, but Intel's turns its cache off if there is none.
    std::error_code ignored;
    std::filesystem::create_directories(cache / "intel", ignored);
    // NVIDIA's context then starts in under half the time, and one queue is all that is used.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

Json error_reply(const std::string& message, const std::string& kind, bool input) {
    return {{"error", {{"message", message}, {"kind", kind}, {"input", input}}}};
}

Json reply_to(Methods& methods, const std::string& line) {
    try {
        return {{"result", methods.call(Json::parse(line))}};
    } catch (const InputError& error) {
        return error_reply(error.what(), error.kind(), true);
    } catch (const Error& error) {
        return error_reply(error.what(), error.kind(), false);
    } catch (const std::bad_alloc&) {
        return error_reply("the host's memory cannot hold this Problem; try a smaller one",
                           "too_large", true);
    } catch (const std::exception& error) {
        return error_reply(error.what(), "failed", false);
    }
}

}  // namespace

void serve(const std::filesystem::path& cache) {
    // A kernel that hangs must not outlive whoever could have ended it.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_driver_variables(cache);
    const Replies replies;
    Methods methods(cache, [&](Stage stage) {
        static constexpr std::array names{"building", "warming", "running", "checking",
                                          "preparing"};
        // The cache may be deleted at any time, and PoCL then fails each build.
        if (std::error_code ignored; stage == Stage::building) {
            std::filesystem::create_directories(cache / "pocl", ignored);
        }
        replies.send({{"stage", names.at(static_cast<std::size_t>(stage))}});
    });
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) replies.send(reply_to(methods, line));
    // The system frees what the process holds far sooner than a driver does.
    std::fflush(nullptr);
    std::_Exit(0);
}

}  // namespace ktune::worker
