#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/daemon.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"

namespace ktune::cli {
namespace {

Json no_daemon() {
    return {{"running", false}, {"socket", user_home().socket}};
}

void print_no_daemon(const Json& result) {
    say(fmt::format("No daemon is running at {}.", result.at("socket").get<std::string>()));
}

Json run_status(const Arguments& /*arguments*/) {
    auto daemon = Daemon::find(user_home().socket);
    if (!daemon) return no_daemon();
    daemon->tell_of_environment();
    auto status = daemon->call("status");
    status["running"] = true;
    return status;
}

void print_status(const Json& status, const Arguments& /*arguments*/) {
    if (!status.at("running")) return print_no_daemon(status);
    const auto sources = counts_text(status.at("lookups"));
    const auto& jobs = status.at("jobs");
    Table table({"", ""});
    table.add(
        {"daemon", fmt::format("ktuned {}, pid {}, up {}", status.at("version").get<std::string>(),
                               status.at("pid").dump(), duration_text(status.at("uptime_s")))});
    table.add({"socket", status.at("socket")});
    table.add({"database", status.at("database")});
    table.add({"Answers", count_text(status.at("answers"))});
    table.add({"look-ups", fmt::format("hits {}, misses {}{}", count_text(status.at("hits")),
                                       count_text(status.at("misses")),
                                       sources.empty() ? "" : " (" + sources + ')')});
    if (has_field(status, "speedup")) {
        table.add({"speed-up", fmt::format("{:.2f}x over the defaults, in the Answers served",
                                           status["speedup"].get<double>())});
    }
    table.add({"queue", (jobs.empty() ? "empty" : count_text(jobs.size(), "Job")) +
                            (status.at("paused") ? "; background Jobs are paused" : "")});
    table.print();
    if (!jobs.empty()) fmt::print("\n");
    print_job_table(jobs);
}

Json run_stop(const Arguments& /*arguments*/) {
    auto daemon = Daemon::find(user_home().socket);
    if (!daemon) return no_daemon();
    daemon->stop();
    return {{"running", false}, {"pid", daemon->pid()}};
}

void print_stop(const Json& result, const Arguments& /*arguments*/) {
    if (!result.contains("pid")) return print_no_daemon(result);
    say(fmt::format("The daemon (pid {}) has stopped.", result["pid"].dump()));
}

}  // namespace

Command status_command() {
    return {.name = "status",
            .topic = Topic::daemon,
            .summary = "Print the daemon's hits, misses and queue",
            .details = "It starts no daemon.",
            .examples = {"ktune status", "KTUNE_SOCKET=/run/ktune/ktuned.sock ktune status"},
            .run = run_status,
            .print = print_status};
}

Command stop_command() {
    return {.name = "stop",
            .topic = Topic::daemon,
            .summary = "Stop the daemon, and wait until it is gone",
            .details = "Unfinished Jobs resume when it next starts.",
            .examples = {"ktune stop"},
            .run = run_stop,
            .print = print_stop};
}

}  // namespace ktune::cli
