#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "clients/cli/capture/tune_folder.hpp"
#include "clients/cli/cluster/cluster.hpp"
#include "clients/cli/cluster/shard.hpp"
#include "clients/cli/commands/tuning/open_checks.hpp"
#include "clients/cli/daemon/progress.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/terminal.hpp"

namespace ktune::cli {
namespace {

Json tune_one(const std::string& method, const Arguments& arguments) {
    auto params = search_params(arguments);
    auto daemon = Daemon::start();
    params.update(request_params(daemon, arguments, Naming::take));
    return with_check_warnings(arguments.words.front(), [&] {
        if (!arguments.has("detach")) return run_job(daemon, method, params);
        params["detach"] = true;
        return daemon.call(method, params);
    });
}

Json tune_builtins(const Arguments& arguments) {
    if (!arguments.words.empty() || arguments.has("in")) {
        throw InputError(
            "--all tunes every built-in at its usual Problems, so it takes no KERNEL, "
            "Problem or --in");
    }
    auto params = search_params(arguments);
    params.update(device_params(arguments));
    params["detach"] = true;
    auto daemon = Daemon::start();
    auto jobs = Json::array();
    auto refused = Json::array();
    const auto known = daemon.call("kernels");
    for (const auto& kernel : known.at("kernels")) {
        if (kernel.at("kind") != "builtin") continue;
        params["kernel"] = kernel.at("name");
        for (const auto& problem : kernel.at("usual")) {
            params["problem"] = problem;
            try {
                jobs.push_back(daemon.call("tune", params));
            } catch (const RpcError& error) {
                if (error.kind == "unknown_device" || error.kind == "no_devices") throw;
                refused.push_back(unfinished_job(params, error));
            }
        }
    }
    if (!arguments.has("detach")) jobs = follow_jobs(daemon, jobs);
    jobs.insert(jobs.end(), refused.begin(), refused.end());
    return {{"jobs", jobs}};
}

/// Refuses what does not go with `option`, if that is given.
void refuse_with(const Arguments& arguments, const char* option,
                 std::initializer_list<const char*> others) {
    for (const auto* other : others) {
        if (arguments.has(option) && arguments.has(other)) {
            throw InputError(fmt::format("--{} does not go with --{}", other, option));
        }
    }
}

Json run_tune(const Arguments& arguments) {
    refuse_with(arguments, "slurm", {"all", "detach", "shard", "export", "entrants"});
    refuse_with(arguments, "shard", {"all", "detach"});
    if (arguments.has("export") && !arguments.has("shard")) {
        throw InputError("--export needs --shard I/N; `ktune export` writes what is stored");
    }
    if (!arguments.passed.empty() && !arguments.has("slurm")) {
        throw InputError("the words after -- are options for sbatch, so they need --slurm N");
    }
    if (arguments.has("all")) return tune_builtins(arguments);
    if (arguments.words.empty()) {
        throw InputError(
            "name a KERNEL (`ktune kernels` lists them) or a .toml file, or give --all");
    }
    if (is_spec_folder(arguments.words.front())) return tune_folder(arguments);
    if (!arguments.has("slurm") && !arguments.has("shard")) return tune_one("tune", arguments);
    return with_check_warnings(arguments.words.front(), [&] {
        return arguments.has("slurm") ? tune_on_cluster(arguments) : tune_shard(arguments);
    });
}

Json run_retune(const Arguments& arguments) {
    const bool stored = arguments.words.empty() || arguments.has("all") || arguments.has("stale");
    if (!stored) return tune_one("retune", arguments);
    if (arguments.words.size() > 1 || arguments.has("in")) {
        throw InputError(
            "a Problem or --in needs a KERNEL, and goes with neither --all nor --stale");
    }
    auto params = search_params(arguments);
    auto daemon = Daemon::start();
    params.update(filter_params(daemon, arguments, Naming::take));
    params.update({{"all", true}, {"stale", arguments.has("stale")}});
    auto result = daemon.call("retune", params);
    if (!arguments.has("detach")) result["jobs"] = follow_jobs(daemon, result.at("jobs"));
    return result;
}

void print_tune(const Json& outcome, const Arguments& /*arguments*/) {
    if (outcome.contains("gain")) return print_tuned_specs(outcome);
    print_outcome(outcome);
}

std::vector<Option> job_options(const std::vector<Option>& more) {
    auto options = search_options();
    options.push_back(device_option());
    options.push_back(in_option());
    options.push_back({.name = "detach", .help = "queue the Job and return at once"});
    options.insert(options.end(), more.begin(), more.end());
    return options;
}

}  // namespace

Command tune_command() {
    return {
        .name = "tune",
        .topic = Topic::tuning,
        .summary = "Find a kernel's fastest correct Config, and serve it from now on",
        .usage = "KERNEL [NAME=VALUE..] | DIR",
        .most_words = any_number,
        .passes_on = true,
        .details =
            "It carries on from the stored Trials, and ends with a race of the leaders and the "
            "default. Ctrl-C cancels the Job and keeps its Trials.\n"
            "A size may be a range, such as n=2^10..2^28. ktune then tunes sizes of its own choice "
            "within it, and learns which Config to serve where. A range's budget is 5 minutes "
            "unless you give one.\n"
            "Results on the data of --in are kept apart under the Problem's data=LABEL. Without "
            "one, the label is made from the files' content.\n"
            "With a DIR, such as that of `ktune capture`, every Spec under it is tuned, those with "
            "the most device time first, and the budget is for them all.\n"
            "With --slurm, the words after -- go to sbatch, and the budget is each shard's.",
        .options = job_options(
            {{.name = "all", .help = "tune every built-in at its usual Problems"},
             {.name = "shard",
              .value = "I/N",
              .help = "measure part I of N of the Space, in a home of its own"},
             {.name = "export",
              .value = "FILE",
              .help = "where the shard's results go; it carries on from those that are there"},
             {.name = "entrants",
              .value = "FILE",
              .help = "a JSON list of Configs with stored Trials that must join the race"},
             {.name = "slurm",
              .value = "N",
              .help = "run N shards on Slurm, merge them, and race their leaders on one node"}}),
        .examples = {"ktune tune reduce n=2^22 dtype=int", "ktune tune blur.toml --budget 30s",
                     "ktune tune gemm m=1..2^15 n=1..2^15 k=16..2^16 --budget 10m",
                     "ktune tune --all --budget 100", "ktune tune ktune-capture/ --budget 2m",
                     "ktune tune gemm --slurm 8 --budget 10m -- --gpus=1"},
        .run = run_tune,
        .print = print_tune,
        .failed = outcome_failed};
}

Command retune_command() {
    return {
        .name = "retune",
        .topic = Topic::tuning,
        .summary = "Measure afresh, while the old Answer is still served",
        .usage = "[KERNEL [NAME=VALUE..]]",
        .most_words = any_number,
        .details = "With no KERNEL, everything that is stored is measured again.",
        .options = job_options(
            {{.name = "all", .help = "every stored Problem of KERNEL"},
             {.name = "stale", .help = "only what was measured under another driver or release"}}),
        .examples = {"ktune retune reduce n=2^22", "ktune retune --stale"},
        .run = run_retune,
        .print = print_tune,
        .failed = outcome_failed};
}

}  // namespace ktune::cli
