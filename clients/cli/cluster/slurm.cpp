#include "clients/cli/cluster/slurm.hpp"

#include <fmt/core.h>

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

std::string submit_script(const std::filesystem::path& script,
                          const std::vector<std::string>& options) {
    std::vector<std::string> words{"sbatch", "--parsable"};
    words.insert(words.end(), options.begin(), options.end());
    words.push_back(script);
    const auto output = run_to_end(words);
    // Warnings may come before the line `NUMBER` or `NUMBER;CLUSTER`.
    const auto line = output.text.substr(output.text.rfind('\n') + 1);
    auto number = line.substr(0, line.find(';'));
    if (output.status != 0 || number.empty() ||
        number.find_first_not_of("0123456789") != std::string::npos) {
        throw Error("Slurm did not take the job: " + output.text);
    }
    return number;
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
    const auto number = submit_script(script, options);
    std::atomic<bool> cancelled = false;
    const OnInterrupt cancel([&] {
        cancelled = true;
        run_to_end({"scancel", number});
    });
    tell(fmt::format("{}: submitted as Slurm job {}", title, number));
    std::string told;
    int failed_polls = 0;
    for (auto pause = first_poll;; pause = std::min(pause * 9 / 8, slowest_poll)) {
        const auto queue =
            run_to_end({"squeue", "--noheader", "--array", "--format=%T", "--jobs", number});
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
