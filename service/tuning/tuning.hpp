#pragma once

#include <map>
#include <set>

#include "service/tuning/builders.hpp"
#include "service/tuning/trial_worker.hpp"

namespace ktune::tuning {

/// What the steps of one tuning share.
struct Tuning {
    const TuningRequest& request;
    const Device& device;
    TuningListener& listener;
    std::stop_token stop;
    TrialWorker& worker;
    Builders& builders;
    Space space;
    TuningProgress progress;
    std::map<Config, Trial> trials;  ///< The stored ones in the Space, and the new ones.
    std::set<Config> checked;        ///< Those that have passed in this tuning.
    std::vector<std::string> notes;

    void enter(const char* phase) {
        progress.phase = phase;
        progress.checked_against = worker.checked_against();
        listener.progressed(progress);
    }

    void record(const Trial& trial) {
        trials[trial.config] = trial;
        if (trial.status == Status::ok) checked.insert(trial.config);
        listener.finished(trial);
    }

    void wait_for_quiet() {
        const auto start = Clock::now();
        builders.wait_for_quiet(stop);
        worker.spent.building_s += seconds_since(start);
    }
};

}  // namespace ktune::tuning
