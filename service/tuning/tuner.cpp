#include "service/tuning/tuner.hpp"

#include "service/tuning/other_sizes.hpp"
#include "service/tuning/race.hpp"
#include "service/tuning/search.hpp"

namespace ktune {
namespace {

std::optional<Space> space_unless_stopped(const TuningRequest& request, const Device& device,
                                          const std::stop_token& stop) try {
    return Space(make_domain(*request.spec, request.problem, device), request.shard, [&] {
        if (stop.stop_requested()) throw Stopped{};
    });
} catch (const Stopped&) {
    return std::nullopt;
}

TuningResult run_steps(tuning::Tuning& tuning) {
    for (const auto& trial : tuning.request.stored) {
        if (tuning.space.contains(trial.config)) tuning.trials[trial.config] = trial;
    }
    tuning::DisturbanceWatch watch(tuning);
    TuningResult result;
    result.stopped = search(tuning, watch);
    result.race = race(tuning, watch);
    if (const auto& blind_spot = tuning.worker.blind_spot(); !blind_spot.empty()) {
        result.race.exact_only = true;
        tuning.notes.push_back(
            "The winner is served for this exact size only, as the check cannot tell a wrong "
            "result: " +
            blind_spot + ".");
    } else if (tuning.request.shard.count > 1) {
        // The race of all the shards' leaders checks other sizes.
        result.race.exact_only = true;
    } else if (auto checks = check_other_sizes(tuning, result.race.winner()); checks.exact_only) {
        result.race.exact_only = true;
        result.failure = std::move(checks.failure);
        tuning.notes.push_back(
            "The winner is served for this exact size only: " + *checks.exact_only + ".");
    } else {
        result.race.range = std::move(checks.range);
    }
    if (tuning.worker.host_clock()) {
        tuning.notes.emplace_back(
            "This driver has no working timer, so the times are by the host's clock. They include "
            "launching and waiting, which hides small differences.");
    }
    tuning.worker.release();
    result.notes = tuning.notes;
    result.spent = tuning.worker.spent;
    return result;
}

}  // namespace

struct Tuner::State {
    WorkerSetup setup;
    Device device;
    std::optional<tuning::Builders> builders;
    std::unique_ptr<WorkerProcess> worker;
    bool background = false;  ///< The worker has low priority, which cannot be taken back.

    void end_workers() {
        worker.reset();
        builders.reset();
    }
};

Tuner::Tuner(WorkerSetup setup, Device device) : state_(std::make_unique<State>()) {
    state_->setup = std::move(setup);
    state_->device = std::move(device);
}

Tuner::~Tuner() = default;

std::optional<TuningResult> Tuner::tune(const TuningRequest& request, TuningListener& listener,
                                        const std::stop_token& stop) {
    auto& state = *state_;
    const auto start = tuning::Clock::now();
    require_fit(*request.spec, request.problem, state.device);
    auto space = space_unless_stopped(request, state.device, stop);
    if (!space) return std::nullopt;

    if (std::exchange(state.background, request.background) != request.background) {
        state.end_workers();
    }
    if (!state.builders) state.builders.emplace(state.setup, state.device);
    tuning::TrialWorker worker(state.worker, state.setup, state.device, request, stop);
    worker.spent.searching_s = tuning::seconds_since(start);
    tuning::Tuning tuning{.request = request,
                          .device = state.device,
                          .listener = listener,
                          .stop = stop,
                          .worker = worker,
                          .builders = *state.builders,
                          .space = std::move(*space)};
    try {
        return run_steps(tuning);
    } catch (const Stopped&) {
        state.end_workers();
        return std::nullopt;
    } catch (...) {
        state.end_workers();
        throw;
    }
}

}  // namespace ktune
