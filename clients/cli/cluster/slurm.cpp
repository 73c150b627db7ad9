#include "clients/cli/cluster/slurm.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <optional>
#include <string_view>
#include <thread>

#include <algorithm>
#include <atomic>
#include <boost/algorithm/string/case_conv.hpp>
#include <chrono>
#include <map>
#include <sstream>

#include "clients/cli/daemon/programs.hpp"
#include "clients/cli/terminal/interrupt.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "tuner/base/error.hpp"

namespace ktune::cli {
namespace {

using std::chrono::milliseconds;

/// The controller serves a whole cluster, so a long wait asks it less and less often.
constexpr milliseconds first_poll(500);
constexpr milliseconds slowest_poll(15'000);
constexpr int most_failed_polls = 20;

struct SlurmJob {
    std::string number;
    std::string cluster;  ///< Empty for the local one. Each cluster has numbers of its own.
};

SlurmJob submit_script(const std::filesystem::path& script,
                       const std::vector<std::string>& options) {
    std::vector<std::string> words{"sbatch", "--parsable"};
    words.insert(words.end(), options.begin(), options.end());
    words.push_back(script);
    const auto output = run_to_end(words);
    // Warnings may come before the line `NUMBER` or `NUMBER;CLUSTER`.
    const auto line = output.text.substr(output.text.rfind('\n') + 1);
    const auto semicolon = line.find(';');
    auto number = line.substr(0, semicolon);
    if (output.status != 0 || number.empty() ||
        number.find_first_not_of("0123456789") != std::string::npos) {
        throw Error("Slurm did not take the job: " + output.text);
    }
    return {std::move(number), semicolon == std::string::npos ? "" : line.substr(semicolon + 1)};
}

/// Runs `squeue` or `scancel` on one job. The user's variables for those, such as SQUEUE_STATES,
/// could filter the job out, so they are not passed on.
ProgramOutput run_on_job(std::vector<std::string> words, const SlurmJob& job) {
    if (!job.cluster.empty()) words.insert(words.begin() + 1, "--clusters=" + job.cluster);
    words.push_back(job.number);
    std::map<std::string, std::optional<std::string>> removed;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (text.starts_with("SQUEUE_") || text.starts_with("SCANCEL_")) {
            removed.emplace(text.substr(0, text.find('=')), std::nullopt);
        }
    }
    auto output = run_to_end(words, removed);
    // With --clusters, squeue may print this heading in spite of --noheader.
    if (output.text.starts_with("CLUSTER: ")) {
        output.text.erase(0, std::min(output.text.find('\n'), output.text.size() - 1) + 1);
    }
    return output;
}

/// `2 pending, 1 running`
std::string states_text(const std::string& lines) {
    std::map<std::string, int> counts;
    std::istringstream states(lines);
    for (std::string state; std::getline(states, state);) ++counts[boost::to_lower_copy(state)];
    std::string text;
    for (const auto& [state, count] : counts) {
        text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, state);
    }
    return text;
}

}  // namespace

bool run_on_slurm(const std::filesystem::path& script, const std::vector<std::string>& options,
                  const std::string& title) {
    const auto job = submit_script(script, options);
    const auto number = job.number + (job.cluster.empty() ? "" : " on cluster " + job.cluster);
    std::atomic<bool> cancelled = false;
    const OnInterrupt cancel([&] {
        cancelled = true;
        run_on_job({"scancel"}, job);
    });
    tell(fmt::format("{}: submitted as Slurm job {}", title, number));
    std::string told;
    int failed_polls = 0;
    for (auto pause = first_poll;; pause = std::min(pause * 9 / 8, slowest_poll)) {
        const auto queue =
            run_on_job({"squeue", "--noheader", "--array", "--format=%T", "--jobs"}, job);
        // Slurm forgets a job a few minutes after its end.
        if (queue.text.empty() || queue.text.find("Invalid job id") != std::string::npos) break;
        failed_polls = queue.status == 0 ? 0 : failed_polls + 1;
        if (failed_polls > most_failed_polls) {
            throw Error(fmt::format("cannot follow Slurm job {}: {}", number, queue.text));
        }
        if (const auto states = states_text(queue.text); queue.status == 0 && states != told) {
            tell(fmt::format("{}: {}", title, told = states));
        }
        std::this_thread::sleep_for(first_poll);
        for (auto left = pause - first_poll; left.count() > 0 && !cancelled; left -= first_poll) {
            std::this_thread::sleep_for(std::min(left, first_poll));
        }
    }
    return !cancelled;
}

}  // namespace ktune::cli
