#include "tuner/search/replay.hpp"

#include <algorithm>

#include "tuner/base/error.hpp"
#include "tuner/search/ranking.hpp"

namespace ktune {
namespace {

std::vector<Config> recorded_configs(const std::vector<Trial>& trials) {
    std::vector<Config> configs(trials.size());
    std::ranges::transform(trials, configs.begin(), &Trial::config);
    return configs;
}

}  // namespace

Recording::Recording(const std::vector<Trial>& trials) : space_(recorded_configs(trials)) {
    for (const Trial& trial : trials) trials_[trial.config] = trial;
    const auto speed = [](const auto& entry) { return speed_of(entry.second); };
    optimum_ = std::ranges::max_element(trials_, {}, speed)->second;
    if (optimum_.status != Status::ok) {
        throw InputError("every recorded Config failed, so there is no optimum to search for");
    }
}

std::vector<double> replay(const Recording& recording, Strategy& strategy,
                           std::optional<std::int64_t> budget) {
    std::vector<double> scores;
    double best = 0;
    while (budget ? std::ssize(scores) < *budget : !strategy.converged()) {
        const auto config = strategy.ask();
        if (!config) break;
        const Trial& trial = recording.trial(*config);
        strategy.tell(trial);
        best = std::max(best, speed_of(trial));
        scores.push_back(best / speed_of(recording.optimum()));
    }
    return scores;
}

}  // namespace ktune
