#include "clients/cli/cluster/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "clients/cli/cluster/slurm.hpp"
#include "clients/cli/daemon/programs.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/daemon/transfer.hpp"
#include "clients/cli/terminal/text.hpp"
#include "db/formats/result_file.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

constexpr std::int64_t most_slurm_shards = 1000;
constexpr std::size_t leaders_of_a_shard = 3;
constexpr std::size_t most_raced_leaders = 64;

/// `ktune tune KERNEL NAME=VALUE..` with those of `options` that were given, for a shell.
std::string tune_line(const Arguments& arguments, const std::vector<std::string>& options) {
    auto line = shell_word(program_beside("ktune").string()) + " tune";
    for (const auto& word : arguments.words) line += ' ' + shell_word(word);
    for (const auto& option : options) {
        for (const auto& value : arguments.all(option)) {
            line += fmt::format(" --{} {}", option, shell_word(value));
        }
    }
    return line;
}

/// The folder that the nodes share with this command. A task, such as `shard-2` or `race`, carries
/// on from `TASK.json.gz`, writes its log to `TASK.log`, and leaves `TASK.result` if it succeeds.
class ClusterFolder {
public:
    ClusterFolder(const std::string& kernel, const std::string& identity,
                  std::vector<std::string> sbatch_options)
        : path_(std::filesystem::current_path() /
                fmt::format("ktune-slurm-{}-{:.8}", kernel, content_hash(identity))),
          sbatch_options_(std::move(sbatch_options)) {
        std::filesystem::create_directory(path_);
    }

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::filesystem::path file(const std::string& name) const { return path_ / name; }
    [[nodiscard]] bool done(const std::string& task) const {
        return exists(file(task + ".result"));
    }

    [[nodiscard]] Json result(const std::string& task) const {
        return Json::parse(std::ifstream(file(task + ".result")));
    }

    [[nodiscard]] Results results(const std::string& task) const {
        const auto path = file(task + ".json.gz");
        return read_result_file(path);
    }

    /// Runs `line` as the task `name`, or as `name-N` for each N in `array`.
    [[nodiscard]] bool run(const std::string& name, const std::string& line,
                           const std::vector<std::string>& array = {}) const {
        const auto script = file(name + ".sh");
        write_result_file(
            script,
            fmt::format("#!/bin/sh\ncd {} || exit\ntask={}{}\n{} --export \"$task.json.gz\" "
                        "--json >\"$task.output\" &&\n    mv \"$task.output\" \"$task.result\"\n",
                        shell_word(path_.parent_path().string()), shell_word(file(name).string()),
                        array.empty() ? "" : "-$SLURM_ARRAY_TASK_ID", line));
        std::vector<std::string> options{
            "--job-name=ktune-" + name,
            fmt::format("--output={}{}.log",
                        boost::replace_all_copy(file(name).string(), "%", "%%"),
                        array.empty() ? "" : "-%a")};
        options.insert(options.end(), sbatch_options_.begin(), sbatch_options_.end());
        if (!array.empty()) options.push_back("--array=" + boost::join(array, ","));
        return run_on_slurm(script, options, array.empty() ? "The race" : "Shards");
    }

    /// The last line of a task's log, and where the rest is.
    [[nodiscard]] std::string failure(const std::string& task) const {
        const auto path = file(task + ".log");
        std::ifstream log(path);
        std::string last = "it wrote nothing";
        for (std::string line; std::getline(log, line);) {
            if (!line.empty()) last = line;
        }
        return fmt::format("{} ({})", last, std::filesystem::proximate(path).string());
    }

private:
    std::filesystem::path path_;
    std::vector<std::string> sbatch_options_;
};

std::string shard_task(std::int64_t part) {
    return fmt::format("shard-{}", part);
}

/// Runs the shards that have not finished, each carrying on from `stored` if it has no file yet.
bool run_shards(const ClusterFolder& folder, std::int64_t parts, const std::string& line,
                const Results& stored) {
    std::vector<std::string> array;
    const auto start = export_text(stored);
    for (std::int64_t part = 1; part <= parts; ++part) {
        if (folder.done(shard_task(part))) continue;
        array.push_back(std::to_string(part));
        const auto file = folder.file(shard_task(part) + ".json.gz");
        if (!exists(file)) write_result_file(file, start);
    }
    return array.empty() ||
           folder.run("shard", fmt::format("{} --shard \"$SLURM_ARRAY_TASK_ID/{}\"", line, parts),
                      array);
}

void require_shards(const ClusterFolder& folder, std::int64_t parts) {
    std::string failures;
    for (std::int64_t part = 1; part <= parts; ++part) {
        if (folder.done(shard_task(part))) continue;
        failures +=
            fmt::format("\n  shard {}/{}: {}", part, parts, folder.failure(shard_task(part)));
    }
    if (failures.empty()) return;
    throw Error(
        fmt::format("not every shard has finished:{}\nWhat was measured is merged. The same "
                    "command runs just those shards again, and then the race.",
                    failures));
}

/// The winners of the shards' own races on this set's device, then their seconds, and so on.
std::vector<Config> shard_leaders(const Results& parts, const ResultSet& merged) {
    std::vector<Config> leaders;
    for (std::size_t rank = 0; rank < leaders_of_a_shard; ++rank) {
        for (const auto& set : parts.sets) {
            if (set.hash != merged.hash || set.device != merged.device ||
                set.problem != merged.problem)
                continue;
            for (const auto& race : set.races) {
                if (race.date_us != 0 || rank >= race.entries.size()) continue;
                const auto& config = race.entries[rank].config;
                if (std::ranges::count(leaders, config) == 0) leaders.push_back(config);
            }
        }
    }
    leaders.resize(std::min(leaders.size(), most_raced_leaders));
    return leaders;
}

/// Each shard's leaders enter the race, however slow their node was.
Results race_on_one_node(const ClusterFolder& folder, std::string line, const Results& parts,
                         const Results& merged) {
    auto entrants = Json::array();
    for (const auto& set : merged.sets) {
        for (const auto& config : shard_leaders(parts, set)) entrants.push_back(config);
    }
    const auto file = folder.file("entrants.json");
    write_result_file(file, to_line(entrants));
    write_result_file(folder.file("race.json.gz"), export_text(merged));
    line += " --budget 0 --shard 1/1 --entrants " + shell_word(file.string());
    if (!folder.run("race", line) || !folder.done("race")) {
        throw Error(
            fmt::format("the race did not finish: {}\nThe shards' Trials are merged. The "
                        "same command runs the race again.",
                        folder.failure("race")));
    }
    return folder.results("race");
}

/// The race's result, with the search and the time of all the shards.
Json cluster_result(const ClusterFolder& folder, std::int64_t parts) {
    auto result = folder.result("race");
    result.erase("file");
    result.erase("job");
    result["shards"] = parts;
    result["stopped"] = "exhausted";
    for (std::int64_t part = 1; part <= parts; ++part) {
        const auto shard = folder.result(shard_task(part));
        result["new_trials"] =
            result["new_trials"].get<std::int64_t>() + shard.at("new_trials").get<std::int64_t>();
        if (!shard.contains("config")) continue;
        result["strategy"] = shard.at("strategy");
        if (shard.at("stopped") != "exhausted") result["stopped"] = shard.at("stopped");
        for (const auto& spent : shard.at("spent").items()) {
            auto& sum = result["spent"][spent.key()];
            sum = sum.get<double>() + spent.value().get<double>();
        }
        if (shard.at("device") != result.at("device")) {
            result["notes"].push_back(fmt::format(
                "Shard {} ran on another device or driver than the race ({}), so its Trials did "
                "not take part. Keep to one kind of node with sbatch's --constraint or "
                "--partition.",
                part, device_text(shard.at("device"))));
        }
    }
    return result;
}

}  // namespace

Json tune_on_cluster(const Arguments& arguments) {
    const auto start = std::chrono::steady_clock::now();
    const auto parts = arguments.whole("slurm", 1).value_or(1);
    if (parts > most_slurm_shards) {
        throw InputError(fmt::format("--slurm takes {} shards at most", most_slurm_shards),
                         "limit");
    }
    const auto search = search_params(arguments);
    // The device is the nodes', which this machine's daemon need not know.
    auto daemon = Daemon::start();
    auto subject = request_params(daemon, arguments, Naming::take);
    subject.erase("device");
    const auto spec = daemon.call("source", subject);
    const auto stored = fetch_results(daemon, subject);

    const auto line = tune_line(arguments, {"device", "in", "timeout", "build-timeout"});
    const auto shard_line = tune_line(
        arguments, {"device", "in", "timeout", "build-timeout", "budget", "strategy", "seed"});
    const ClusterFolder folder(
        std::filesystem::path(spec.at("main").get<std::string>()).stem(),
        Json::array({spec.at("spec"), subject, search, device_params(arguments), parts}).dump(),
        arguments.passed);
    const bool finished = run_shards(folder, parts, shard_line, stored);
    Results shards;
    for (std::int64_t part = 1; part <= parts; ++part)
        add_results(shards, folder.results(shard_task(part)));
    // The wait may have outlasted the connection.
    daemon = Daemon::start();
    send_results(daemon, stream_of(shards), folder.path());
    if (!finished)
        throw Error(
            "the shards are cancelled, and their Trials are merged; the same command carries on",
            "cancelled");
    require_shards(folder, parts);

    const auto raced = race_on_one_node(folder, line, shards, fetch_results(daemon, subject));
    daemon = Daemon::start();
    send_results(daemon, stream_of(raced), folder.path());
    auto result = cluster_result(folder, parts);
    result["elapsed_s"] =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    std::filesystem::remove_all(folder.path());
    return result;
}

}  // namespace ktune::cli
