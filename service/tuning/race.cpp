#include "service/tuning/race.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/median.hpp"

namespace ktune::tuning {
namespace {

/// The fastest few Trials enter, and more of them where they are close to the best.
constexpr std::size_t least_leaders = 3;
constexpr std::size_t most_leaders = 8;
constexpr double leader_ratio = 1.15;

/// Trials this short vary with the host's load, and racing them costs next to nothing.
constexpr double short_run_us = 50;

/// Every entrant runs the first rounds. Later ones are for those still close, while time allows.
constexpr std::size_t least_rounds = 3;
struct LaterRounds {
    std::size_t most_rounds;
    double close_ratio;
    double time_s;
};
constexpr LaterRounds gpu_rounds{15, 1.1, 0.15};
/// Samples on a CPU scatter far more.
constexpr LaterRounds cpu_rounds{41, 1.4, 0.6};

/// No noise is as large as this, so one sample is enough of such an entrant.
constexpr double hopeless_ratio = 4;

struct Entrant {
    Trial trial;
    std::vector<double> samples_us;
};

[[noreturn]] void fail_race(const Tuning& tuning) {
    if (tuning.trials.empty()) {
        throw InputError("no Config was tried, and none is stored", "empty_space");
    }
    auto shown = tuning.trials.find(tuning.space.default_config());
    if (shown == tuning.trials.end()) shown = tuning.trials.begin();
    const auto& trial = shown->second;
    const char* advice = trial.status == Status::timeout
                             ? "\n`ktune retune` with a longer --timeout tries them again."
                         : trial.date_us != 0
                             ? "\nThat Trial is stored; `ktune retune` tries afresh."
                             : "";
    throw Error(
        fmt::format("none of the {} Configs of {} that were tried is correct; {} is {}: {}{}",
                    tuning.trials.size(), tuning.request.spec->name, to_text(trial.config),
                    to_text(trial.status), trial.evidence, advice),
        "no_winner");
}

std::vector<Config> choose_entrants(const Tuning& tuning) {
    std::vector<const Trial*> ranked;
    for (const auto& [config, trial] : tuning.trials) {
        if (trial.status == Status::ok) ranked.push_back(&trial);
    }
    std::ranges::sort(ranked, {}, &Trial::time_us);

    std::vector<Config> configs;
    const auto enter = [&](const Config& config) {
        const auto known = tuning.trials.find(config);
        if (known != tuning.trials.end() && known->second.status != Status::ok) return;
        if (!tuning.space.contains(config)) return;
        // What only the client has tried has never been checked here.
        const auto& foreign = tuning.request.known;
        if (known == tuning.trials.end() &&
            std::ranges::find(foreign, config, &Trial::config) != foreign.end())
            return;
        if (std::ranges::find(configs, config) == configs.end()) configs.push_back(config);
    };
    enter(tuning.space.default_config());
    if (tuning.request.served) enter(*tuning.request.served);
    for (std::size_t place = 0; place < std::min(ranked.size(), most_leaders); ++place) {
        const double bar_us = std::max(leader_ratio * ranked[0]->time_us, short_run_us);
        if (place < least_leaders || ranked[place]->time_us < bar_us) {
            enter(ranked[place]->config);
        }
    }
    for (const auto& config : tuning.request.entrants) {
        if (tuning.trials.contains(config)) enter(config);
    }
    return configs;
}

/// Records the Trial, and returns false, if it has failed.
bool passes(Tuning& tuning, const Trial& trial) {
    if (trial.status != Status::ok) tuning.record(trial);
    return trial.status == Status::ok;
}

/// The entrants, fastest first; or none when one of them has failed.
std::vector<Entrant> run_rounds(Tuning& tuning, const std::vector<Config>& configs) {
    std::vector<Entrant> entrants;
    entrants.reserve(configs.size());
    for (const auto& config : configs) entrants.push_back({.trial = {.config = config}});
    const auto later = tuning.device.type == "cpu" ? cpu_rounds : gpu_rounds;
    auto later_from = Clock::now();
    for (std::size_t round = 0; round < later.most_rounds; ++round) {
        if (round == least_rounds) later_from = Clock::now();
        if (round > least_rounds && seconds_since(later_from) > later.time_s) break;
        const double bar_us = entrants.front().trial.time_us *
                              (round < least_rounds ? hopeless_ratio : later.close_ratio);
        const auto running = static_cast<std::size_t>(std::ranges::count_if(
            entrants, [&](const Entrant& entrant) { return entrant.trial.time_us <= bar_us; }));
        if (running == 1 && round >= least_rounds) break;
        for (std::size_t turn = 0; turn < running; ++turn) {
            auto& entrant = entrants[(turn + round) % running];
            const auto sample = tuning.worker.time(entrant.trial.config);
            if (!passes(tuning, sample)) return {};
            entrant.samples_us.push_back(sample.time_us);
            entrant.trial.time_us = median(entrant.samples_us);
            entrant.trial.repeats += sample.repeats;
        }
        std::ranges::stable_sort(entrants, {},
                                 [](const Entrant& entrant) { return entrant.trial.time_us; });
    }
    return entrants;
}

}  // namespace

Race race(Tuning& tuning, DisturbanceWatch& watch) {
    tuning.enter("racing");
    // Each pass that goes on has struck a Config out, or has waited for a disturbance to end.
    while (true) {
        const auto configs = choose_entrants(tuning);
        if (configs.empty()) fail_race(tuning);
        const auto is_correct = [&](const Config& config) {
            if (tuning.checked.contains(config)) return true;
            if (!passes(tuning, tuning.worker.check(config))) return false;
            tuning.checked.insert(config);
            return true;
        };
        if (!std::ranges::all_of(configs, is_correct)) continue;
        watch.adopt(configs.front());
        const auto entrants = run_rounds(tuning, configs);
        if (entrants.empty() || watch.look() > 1) continue;

        Race result{.checked_against = tuning.worker.checked_against()};
        for (const auto& entrant : entrants) {
            result.entries.push_back(entrant.trial);
            if (entrant.trial.config == tuning.space.default_config()) {
                result.default_time_us = entrant.trial.time_us;
            }
        }
        result.launches = tuning.worker.launch_shares(result.winner().config);
        return result;
    }
}

}  // namespace ktune::tuning
