#include "clients/cli/local/worker.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/programs.hpp"
#include "clients/cli/daemon/request.hpp"
#include "kernels/builtins.hpp"
#include "tuner/plan/device_list.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {

Worker::Worker(double run_limit_s) : run_limit_s_(run_limit_s) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw Error(fmt::format("cannot start ktune-worker: {}", std::strerror(errno)));
    }
    socket_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    pid_ = spawn_program({program_beside("ktune-worker"), user_home().cache},
                         {theirs.get(), theirs.get(), STDERR_FILENO});
}

Worker::~Worker() {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

Json Worker::call(const Json& request) {
    const auto line = to_line(request);
    for (std::string_view unsent = line; !unsent.empty();) {
        const auto sent =
            TEMP_FAILURE_RETRY(send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL));
        if (sent < 0) report_death();
        unsent.remove_prefix(sent);
    }
    std::string stage;
    while (true) {
        auto message = Json::parse(read_line(stage));
        if (message.contains("result")) return std::move(message["result"]);
        if (const auto error = message.find("error"); error != message.end()) {
            if (error->at("input")) throw InputError(error->at("message"), error->at("kind"));
            throw Error(error->at("message"), error->at("kind"));
        }
        stage = message.at("stage");
    }
}

std::string Worker::read_line(const std::string& stage) {
    int limit_ms = -1;
    if (stage == "running" || stage == "warming") {
        limit_ms = std::min((run_limit_s_ + (stage == "warming" ? compile_s_ : 0.5)) * 1e3, 2e9);
    }
    while (unread_.find('\n') == std::string::npos) {
        pollfd watched{.fd = socket_.get(), .events = POLLIN};
        if (TEMP_FAILURE_RETRY(poll(&watched, 1, limit_ms)) == 0) {
            throw Error(fmt::format("the kernel had not ended after {:g} s", run_limit_s_));
        }
        std::array<char, 16384> bytes{};
        const auto got = TEMP_FAILURE_RETRY(recv(socket_.get(), bytes.data(), bytes.size(), 0));
        if (got <= 0) report_death();
        unread_.append(bytes.data(), got);
    }
    auto line = unread_.substr(0, unread_.find('\n'));
    unread_.erase(0, line.size() + 1);
    return line;
}

void Worker::report_death() {
    int status = 0;
    if (pid_ != 0) TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
    pid_ = 0;
    if (!WIFSIGNALED(status)) {
        throw Error(fmt::format("the worker ended with status {}", WEXITSTATUS(status)));
    }
    throw Error(fmt::format("the worker died of signal {} ({})", WTERMSIG(status),
                            strsignal(WTERMSIG(status))));
}

Device Worker::choose_device(const Arguments& arguments) {
    const DeviceList devices{.present = call({{"method", "devices"}})};
    auto index = devices.default_index();
    const auto asked = device_params(arguments).value("device", Json());
    if (asked.is_number()) index = devices.checked_index(asked);
    if (asked.is_string()) {
        std::vector<DeviceIdentity> identities;
        identities.reserve(devices.present.size());
        for (const auto& device : devices.present) identities.push_back(device.identity);
        const auto matched = match_device(identities, asked);
        if (!matched) devices.refuse(asked);
        index = *matched;
    }
    twin_ = devices.twin(index);
    return devices.present[index];
}

Device Worker::open(const Arguments& arguments) {
    auto device = choose_device(arguments);
    // A CPU's driver makes the machine code in the first run.
    compile_s_ = device.type == "cpu" ? 8 : 2;
    call({{"method", "open"}, {"device", device}, {"twin", twin_}});
    return device;
}

std::optional<Spec> local_spec(const std::string& kernel) {
    if (is_spec_path(kernel)) return load_spec(kernel);
    if (const auto* builtin = find_builtin(kernel)) return parse_spec(builtin->files);
    return std::nullopt;
}

Spec find_spec(const std::string& kernel) {
    if (auto spec = local_spec(kernel)) return *spec;
    const auto source = Daemon::start().call("source", {{"kernel", kernel}});
    return parse_spec({source.at("main"), source.at("files"), source.at("data")});
}

}  // namespace ktune::cli
