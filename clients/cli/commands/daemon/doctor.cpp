#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <cerrno>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/daemon.hpp"
#include "clients/cli/daemon/programs.hpp"
#include "clients/cli/local/icd.hpp"
#include "clients/cli/local/worker.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/base/error.hpp"

namespace ktune::cli {
namespace {

constexpr auto restart_fix = "ktune stop; the next command starts a new daemon";

void examine_programs(std::vector<Finding>& findings) {
    for (const auto* name : {"ktuned", "ktune-worker"}) {
        try {
            findings.push_back({"ok", "found " + program_beside(name).string()});
        } catch (const Error& error) {
            findings.push_back({"problem", error.what(), "install ktune again"});
        }
    }
}

void examine_cuda(std::vector<Finding>& findings) {
    try {
        for (const auto& found : Worker().call({{"method", "cuda"}}))
            findings.push_back({found.at("level"), found.at("text"), found.at("fix")});
    } catch (const Error& error) {
        findings.push_back({"note", fmt::format("CUDA could not be examined: {}", error.what())});
    }
}

bool examine_socket(const std::filesystem::path& socket, std::vector<Finding>& findings) {
    if (access(socket.c_str(), W_OK) == 0 || errno != EACCES) return true;
    findings.push_back(
        {"problem", "you have no permission to use the socket " + socket.string(),
         "connecting needs write permission on it, and search permission on its folders; if the "
         "home is another user's, set KTUNE_HOME to a folder of your own"});
    return false;
}

void examine_daemon(Daemon& daemon, std::vector<Finding>& findings) {
    const auto found = fmt::format("ktuned {} (pid {}) answers at {}", daemon.version(),
                                   daemon.pid(), daemon.socket().string());
    if (daemon.version() == KTUNE_VERSION) {
        findings.push_back({"ok", found});
    } else {
        findings.push_back({"problem", found + ", but this is ktune " KTUNE_VERSION, restart_fix});
    }
    if (!daemon.other_environment().empty()) {
        findings.push_back({"warning", daemon.other_environment(), restart_fix});
    }
}

void examine_storage(Daemon& daemon, std::vector<Finding>& findings) {
    try {
        const auto problems = daemon.call("examine").at("problems");
        if (problems.empty()) {
            findings.push_back(
                {"ok", "the daemon can write its home and its cache, and its database is sound"});
        }
        for (const auto& problem : problems) {
            findings.push_back({"problem", problem.at("text"), problem.at("fix")});
        }
    } catch (const RpcError& error) {
        if (error.kind != "forbidden" && error.kind != "unknown_method") throw;
    }
}

void examine_devices(Daemon& daemon, std::vector<Finding>& findings) {
    try {
        const auto listed = daemon.call("devices", {{"refresh", true}});
        for (const auto& device : listed.at("devices")) {
            findings.push_back(
                {"ok", fmt::format("device {}: {}, driver {}", device.at("index").dump(),
                                   device_text(device), device.at("driver").get<std::string>())});
        }
    } catch (const RpcError& error) {
        const bool warned = std::ranges::count(findings, "warning", &Finding::level) != 0;
        findings.push_back(
            {"problem",
             boost::erase_first_copy(std::string(error.what()), ", or see `ktune doctor`"),
             warned ? "follow the warnings above"
                    : "see that the driver is loaded, and that no variable such as "
                      "CUDA_VISIBLE_DEVICES hides its devices"});
    }
}

Json run_doctor(const Arguments& /*arguments*/) {
    auto findings = examine_drivers();
    examine_cuda(findings);
    examine_programs(findings);
    const auto homes = lookup_homes();
    if (examine_socket(homes.front().socket, findings)) {
        try {
            auto daemon = Daemon::find(homes.front().socket);
            if (!daemon) daemon = Daemon::start();
            examine_daemon(*daemon, findings);
            examine_storage(*daemon, findings);
            examine_devices(*daemon, findings);
        } catch (const std::exception& error) {
            findings.push_back(
                {"problem", error.what(),
                 "correct that; the daemon's log is " + homes.front().log().string()});
        }
    }
    if (homes.size() > 1) examine_socket(homes.back().socket, findings);

    Json result{{"ok", std::ranges::count(findings, "problem", &Finding::level) == 0}};
    for (const auto& [level, text, fix] : findings) {
        result["findings"].push_back({{"level", level}, {"text", text}});
        if (!fix.empty()) result["findings"].back()["fix"] = fix;
    }
    return result;
}

void print_doctor(const Json& result, const Arguments& /*arguments*/) {
    for (const auto& finding : result.at("findings")) {
        const auto level = fmt::format("{:<8}", finding.at("level").get<std::string>());
        say(fmt::format("{} {}", finding.contains("fix") ? bold(level) : level,
                        printable(finding.at("text").get<std::string>())),
            level.size() + 1);
        // A fix may be a command to paste, so it is not folded.
        if (finding.contains("fix")) fmt::print("{:>8} {}\n", "fix:", finding.value("fix", ""));
    }
    fmt::print("\nktune is {}ready to tune.\n", result.at("ok") ? "" : "not ");
}

}  // namespace

Command doctor_command() {
    return {.name = "doctor",
            .topic = Topic::daemon,
            .summary = "Look for the usual troubles, and print the fix",
            .details =
                "It checks the drivers and their ICD files, NVRTC, ktune's programs, the socket's "
                "permissions, and the daemon's version, disk space, database and devices. The exit "
                "status is 1 if "
                "it finds a problem that stands in the way of tuning.",
            .examples = {"ktune doctor"},
            .run = run_doctor,
            .print = print_doctor,
            .failed = [](const Json& result) { return result.at("ok") == false; }};
}

}  // namespace ktune::cli
