#include "tuner/search/replay.hpp"

#include <algorithm>
#include <utility>

#include "tuner/base/error.hpp"
#include "tuner/search/ranking.hpp"
#include "tuner/search/simulated_pool.hpp"

namespace ktune {
namespace {

std::vector<Config> recorded_configs(const std::vector<Trial>& trials) {
    std::vector<Config> configs(trials.size());
    std::ranges::transform(trials, configs.begin(), &Trial::config);
    return configs;
}

/// A Trial has two checked runs, and most have three samples.
constexpr double runs_of_a_trial = 5;

}  // namespace

Recording::Recording(const std::vector<Trial>& trials, std::map<Config, double> builds_s)
    : space_(recorded_configs(trials)), builds_s_(std::move(builds_s)) {
    for (const Trial& trial : trials) trials_[trial.config] = trial;
    const auto speed = [](const auto& entry) { return speed_of(entry.second); };
    optimum_ = std::ranges::max_element(trials_, {}, speed)->second;
    if (optimum_.status != Status::ok) {
        throw InputError("every recorded Config failed, so there is no optimum to search for");
    }
}

double Recording::build_s(const Config& config) const {
    const auto found = builds_s_.find(config);
    return found == builds_s_.end() ? 0 : found->second;
}

std::vector<ReplayStep> replay(const Recording& recording, const SearchOptions& options,
                               std::size_t builders) {
    SimulatedPool pool(recording, builders);
    Lookahead lookahead(recording.space(), options, {.trials = options.budget}, pool);
    std::vector<ReplayStep> steps;
    double best = 0;
    while (const auto built = lookahead.next()) {
        const Trial& trial = recording.trial(built->config);
        if (trial.status == Status::ok) pool.pass(runs_of_a_trial * trial.time_us / 1e6);
        lookahead.tell(trial);
        best = std::max(best, speed_of(trial));
        steps.push_back({best / speed_of(recording.optimum()), pool.now_s()});
    }
    return steps;
}

}  // namespace ktune
