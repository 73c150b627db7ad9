#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/progress.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/base/error.hpp"
#include "tuner/plan/value.hpp"

namespace ktune::cli {
namespace {

std::int64_t job_number(const Arguments& arguments) {
    const auto number = parse_value(arguments.words.front());
    if (!number.is_integer()) {
        throw InputError(fmt::format("\"{}\" is not the number of a Job; `ktune jobs` lists them",
                                     arguments.words.front()));
    }
    return number.integer();
}

void print_jobs(const Json& result, const Arguments& /*arguments*/) {
    if (result.at("jobs").empty()) say("There are no Jobs.");
    print_job_table(result.at("jobs"));
}

Json run_watch(const Arguments& arguments) {
    const auto job = job_number(arguments);
    auto daemon = Daemon::start();
    return watch_job(daemon, job);
}

void print_watch(const Json& result, const Arguments& /*arguments*/) {
    say(fmt::format("{} on {}", subject_text(result), device_text(result.at("device"))));
    print_outcome(result);
}

Json run_cancel(const Arguments& arguments) {
    if (arguments.has("all") != arguments.words.empty()) {
        throw InputError("name one JOB (`ktune jobs` lists them), or give --all");
    }
    if (arguments.has("all")) {
        auto daemon = Daemon::start();
        return {{"jobs", cancel_jobs(daemon, daemon.call("status").at("jobs"))}};
    }
    const auto job = job_number(arguments);
    return Daemon::start().call("cancel", {{"job", job}});
}

void print_cancel(const Json& job, const Arguments& arguments) {
    if (arguments.has("all")) return print_jobs(job, arguments);
    say(fmt::format("Job {} {}, after {}.", job.at("job").dump(),
                    job.at("state") == "cancelled" ? "is cancelled" : "had already ended",
                    count_text(job.at("trials"), "Trial")));
}

void print_paused(const Json& result, const Arguments& /*arguments*/) {
    say(fmt::format("Background Jobs {}.", result.at("paused") ? "are paused until `ktune resume`"
                                                               : "run when the device is idle"));
}

}  // namespace

Command jobs_command() {
    return {.name = "jobs",
            .topic = Topic::jobs,
            .summary = "List the queued, running and recent Jobs",
            .examples = {"ktune jobs"},
            .run = [](const Arguments&) { return Daemon::start().call("jobs"); },
            .print = print_jobs};
}

Command watch_command() {
    return {.name = "watch",
            .topic = Topic::jobs,
            .summary = "Follow a Job to its end, and print its result",
            .usage = "JOB",
            .least_words = 1,
            .most_words = 1,
            .details = "Ctrl-C leaves the Job running.",
            .examples = {"ktune watch 3"},
            .run = run_watch,
            .print = print_watch};
}

Command cancel_command() {
    return {.name = "cancel",
            .topic = Topic::jobs,
            .summary = "End a Job, and keep its Trials",
            .usage = "[JOB]",
            .most_words = 1,
            .options = {{.name = "all", .help = "every Job that is queued or running"}},
            .examples = {"ktune cancel 3", "ktune cancel --all"},
            .run = run_cancel,
            .print = print_cancel};
}

Command pause_command() {
    return {.name = "pause",
            .topic = Topic::jobs,
            .summary = "Hold the background Jobs",
            .details = "The Jobs of `ktune tune` still run, and look-ups are still answered.",
            .examples = {"ktune pause && ./benchmark; ktune resume"},
            .run = [](const Arguments&) { return Daemon::start().call("pause"); },
            .print = print_paused};
}

Command resume_command() {
    return {.name = "resume",
            .topic = Topic::jobs,
            .summary = "Let the background Jobs run again",
            .examples = {"ktune resume"},
            .run = [](const Arguments&) { return Daemon::start().call("resume"); },
            .print = print_paused};
}

}  // namespace ktune::cli
