#include "service/tuning/search.hpp"

#include <fmt/core.h>
#include <optional>
#include <utility>

#include <algorithm>
#include <map>

#include "tuner/search/lookahead.hpp"

namespace ktune::tuning {
namespace {

/// A Trial that was disturbed is timed again if it might be this close to the best.
constexpr double suspect_ratio = 1.25;

/// The tuning's Builders, as the search sees them.
class PlanPool final : public BuildPool {
public:
    explicit PlanPool(Tuning& tuning) : tuning_(tuning) {}

    [[nodiscard]] std::size_t builders() const override {
        return tuning_.request.background ? 0 : tuning_.builders.capacity();
    }
    [[nodiscard]] std::size_t unbuilt() override { return tuning_.builders.unbuilt(); }
    [[nodiscard]] double now_s() const override { return seconds_since(start_); }

    bool order(const Config& config) override {
        const auto& request = tuning_.request;
        std::vector<Program> programs;
        try {
            programs = make_plan(*request.spec, request.problem, tuning_.device, config).programs;
        } catch (const InputError&) {
            // The Config's Trial records this.
        }
        return tuning_.builders.add(config, programs, request.build_timeout_s);
    }

    [[nodiscard]] std::vector<Built> collect(double until_s) override {
        const double begun_s = now_s();
        auto built = tuning_.builders.collect(until_s - begun_s, tuning_.stop);
        tuning_.worker.spent.building_s += now_s() - begun_s;
        return built;
    }

private:
    Tuning& tuning_;
    Clock::time_point start_ = Clock::now();
};

SearchOptions search_options(const Tuning& tuning) {
    auto options = tuning.request.search;
    if (const auto budget = tuning.request.budget_trials) {
        options.budget = std::ssize(tuning.trials) + std::ssize(tuning.request.known) + *budget;
    }
    return options;
}

class Search {
public:
    Search(Tuning& tuning, DisturbanceWatch& watch);

    std::string run();

private:
    /// Runs a step of the Lookahead, and books what it did not spend waiting for builds.
    template <class Step>
    void searching(const Step& step);
    void try_config(const Built& built);
    void time_suspects_again();
    void note_dissent();
    void note_rounding();
    void note_time(const Trial& trial);

    Tuning& tuning_;
    DisturbanceWatch& watch_;
    const TuningRequest& request_;
    bool on_cpu_;
    PlanPool pool_;
    Lookahead lookahead_;
    double best_us_ = 0;
    std::vector<Trial> since_look_;
    std::map<std::string, std::size_t> dissenters_;  ///< By the digest of their output.
    /// The keys that would pass each Config which is off by rounding alone, by their width.
    std::multimap<double, std::string> rounded_;
};

Search::Search(Tuning& tuning, DisturbanceWatch& watch)
    : tuning_(tuning),
      watch_(watch),
      request_(tuning.request),
      on_cpu_(tuning.device.type == "cpu"),
      pool_(tuning),
      lookahead_(
          tuning.space, search_options(tuning),
          {.trials = request_.budget_trials, .time_s = request_.budget_s, .in_batches = on_cpu_},
          pool_) {
    auto stored = std::ssize(tuning.trials);
    for (const auto& trial : request_.stored) {
        if (tuning.trials.contains(trial.config)) lookahead_.tell(trial);
    }
    for (const auto& trial : request_.known) {
        if (tuning.trials.contains(trial.config) || !tuning.space.contains(trial.config)) continue;
        lookahead_.tell(trial);
        ++stored;
    }
    for (const auto& [config, trial] : tuning.trials) note_time(trial);

    auto& progress = tuning.progress;
    progress.strategy = strategy_name(tuning.space, search_options(tuning));
    progress.space_size = tuning.space.size();
    const double untried = std::clamp(progress.space_size - static_cast<double>(stored), 0.0, 1e18);
    if (request_.budget_trials || progress.strategy == "exhaustive") {
        const auto left = static_cast<std::int64_t>(untried);
        progress.planned = std::min(request_.budget_trials.value_or(left), left);
    }
    tuning.worker.spent.searching_s += pool_.now_s();
}

template <class Step>
void Search::searching(const Step& step) {
    auto& spent = tuning_.worker.spent;
    const auto start = Clock::now();
    const double building_s = spent.building_s;
    step();
    spent.searching_s += seconds_since(start) - (spent.building_s - building_s);
}

std::string Search::run() {
    tuning_.enter("preparing");
    if (!on_cpu_) searching([&] { lookahead_.ask_ahead(); });
    tuning_.worker.prepare(request_.problem, tuning_.space.default_config(),
                           [this] { tuning_.listener.judging(); });

    if (request_.search_s) lookahead_.end_within(*request_.search_s);
    tuning_.enter("searching");
    while (true) {
        if (tuning_.stop.stop_requested()) throw Stopped{};
        std::optional<Built> next;
        searching([&] { next = lookahead_.next(); });
        if (!next) break;
        try_config(*next);
        if (watch_.due()) time_suspects_again();
    }
    tuning_.builders.abandon(request_.more_follow, tuning_.stop);
    tuning_.wait_for_quiet();
    time_suspects_again();
    note_dissent();
    note_rounding();
    const bool all_tried = tuning_.space.listed() &&
                           static_cast<double>(tuning_.trials.size()) >= tuning_.space.size();
    return all_tried ? "exhausted" : lookahead_.stopped();
}

void Search::try_config(const Built& built) {
    if (on_cpu_) tuning_.wait_for_quiet();
    tuning_.worker.note_compile(built.config, built.build_s);
    tuning_.listener.launching(built.config);
    const auto reported = tuning_.worker.trial(built.config, best_us_);
    const auto& trial = reported.trial;
    tuning_.record(trial);
    note_time(trial);
    if (!reported.output_digest.empty()) ++dissenters_[reported.output_digest];
    if (!reported.rounding_keys.empty()) {
        rounded_.emplace(reported.rounding_width, reported.rounding_keys);
    }

    searching([&] { lookahead_.tell(trial); });
    if (trial.status != Status::ok) return;
    since_look_.push_back(trial);
    watch_.adopt(trial.config);
}

void Search::time_suspects_again() {
    const double slow_down = watch_.look();
    for (const auto& suspect : std::exchange(since_look_, {})) {
        if (slow_down == 1 || suspect.time_us / slow_down > suspect_ratio * best_us_) continue;
        const auto again = tuning_.worker.trial(suspect.config, best_us_).trial;
        tuning_.record(again);
        note_time(again);
    }
}

void Search::note_dissent() {
    std::size_t most = 0;
    for (const auto& [digest, count] : dissenters_) most = std::max(most, count);
    if (most < 2 || most <= tuning_.checked.size()) return;
    tuning_.notes.push_back(fmt::format(
        "{} Configs agree with each other and not with the default Config, which is the reference "
        "here and may itself be wrong; add a [[reference]] launch or an `expect` file.",
        most));
}

void Search::note_rounding() {
    if (rounded_.empty()) return;
    tuning_.notes.push_back(fmt::format(
        "{} `wrong` by no more than rounding, and would pass with {}.",
        rounded_.size() == 1 ? "1 Config is" : fmt::format("{} Configs are", rounded_.size()),
        rounded_.rbegin()->second));
}

void Search::note_time(const Trial& trial) {
    if (trial.status != Status::ok) return;
    best_us_ = best_us_ == 0 ? trial.time_us : std::min(best_us_, trial.time_us);
}

}  // namespace

std::string search(Tuning& tuning, DisturbanceWatch& watch) {
    return Search(tuning, watch).run();
}

}  // namespace ktune::tuning
