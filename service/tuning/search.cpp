#include "service/tuning/search.hpp"

#include <fmt/core.h>
#include <map>

#include <algorithm>
#include <deque>

namespace ktune::tuning {
namespace {

/// `model` chooses worse the more Configs are out untold.
constexpr std::size_t most_untold = 8;

/// A Trial that was disturbed is timed again if it might be this close to the best.
constexpr double suspect_ratio = 1.25;

class Search {
public:
    Search(Tuning& tuning, DisturbanceWatch& watch);

    std::string run();

private:
    struct Waiting {
        Config config;
        std::vector<Program> programs;
    };

    [[nodiscard]] const char* reason_to_stop() const;
    void ask_ahead();
    void try_next();
    void time_suspects_again();
    void note_dissent();
    void note_rounding();
    void note_time(const Trial& trial);

    Tuning& tuning_;
    DisturbanceWatch& watch_;
    const TuningRequest& request_;
    bool on_cpu_;
    Clock::time_point start_ = Clock::now();
    std::unique_ptr<Strategy> strategy_;
    std::size_t reach_ = 1;  ///< How many Configs may wait.
    bool guided_ = false;
    bool last_needed_build_ = true;
    std::deque<Waiting> waiting_;
    std::int64_t made_ = 0;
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
      on_cpu_(tuning.device.type == "cpu") {
    const auto stored = static_cast<std::int64_t>(tuning.trials.size());
    auto options = request_.search;
    if (request_.budget_trials) options.budget = stored + *request_.budget_trials;
    strategy_ = make_strategy(tuning.space, options);
    for (const auto& trial : request_.stored) strategy_->tell(trial);
    for (const auto& [config, trial] : tuning.trials) note_time(trial);

    auto& progress = tuning.progress;
    progress.strategy = strategy_name(tuning.space, options);
    progress.space_size = tuning.space.size();
    const double untried = std::clamp(progress.space_size - static_cast<double>(stored), 0.0, 1e18);
    if (request_.budget_trials || progress.strategy == "exhaustive") {
        const auto left = static_cast<std::int64_t>(untried);
        progress.planned = std::min(request_.budget_trials.value_or(left), left);
    }

    guided_ = progress.strategy == "model";
    if (!request_.background) reach_ = std::max<std::size_t>(4 * tuning.builders.capacity(), 1);
    if (guided_) reach_ = std::min(reach_, most_untold);
    tuning.worker.spent.searching_s += seconds_since(start_);
}

std::string Search::run() {
    tuning_.enter("preparing");
    if (!on_cpu_) ask_ahead();
    tuning_.worker.prepare(request_.problem, tuning_.space.default_config());

    tuning_.enter("searching");
    const char* stopped = nullptr;
    while (true) {
        if (tuning_.stop.stop_requested()) throw Stopped{};
        if (stopped = reason_to_stop(); stopped != nullptr) break;
        // A CPU builds a batch, and then times it in quiet.
        if (!on_cpu_ || waiting_.empty()) ask_ahead();
        if (waiting_.empty()) break;
        try_next();
        if (watch_.due()) time_suspects_again();
    }
    tuning_.builders.clear();
    tuning_.wait_for_quiet();
    time_suspects_again();
    note_dissent();
    note_rounding();
    const bool all_tried = tuning_.space.listed() &&
                           static_cast<double>(tuning_.trials.size()) >= tuning_.space.size();
    return stopped == nullptr || all_tried ? "exhausted" : stopped;
}

const char* Search::reason_to_stop() const {
    if (request_.budget_trials && made_ >= *request_.budget_trials) return "budget";
    // However short the time, a tuning needs one Trial.
    if (request_.budget_s && !tuning_.trials.empty() &&
        seconds_since(start_) >= *request_.budget_s) {
        return "budget";
    }
    const bool unbounded = !request_.budget_trials && !request_.budget_s;
    return unbounded && strategy_->converged() ? "converged" : nullptr;
}

void Search::ask_ahead() {
    const auto start = Clock::now();
    while (waiting_.size() < reach_) {
        const auto asked = made_ + std::ssize(waiting_);
        if (request_.budget_trials && asked >= *request_.budget_trials) break;
        if (guided_ && !waiting_.empty() && !last_needed_build_) break;
        auto config = strategy_->ask();
        if (!config) break;
        Waiting next{.config = std::move(*config)};
        if (reach_ > 1) {
            try {
                next.programs =
                    make_plan(*request_.spec, request_.problem, tuning_.device, next.config)
                        .programs;
            } catch (const InputError&) {
                // The Config's Trial records this.
            }
            last_needed_build_ = tuning_.builders.add(next.programs, request_.build_timeout_s);
        }
        waiting_.push_back(std::move(next));
    }
    tuning_.worker.spent.searching_s += seconds_since(start);
}

void Search::try_next() {
    const auto next = std::move(waiting_.front());
    waiting_.pop_front();
    if (on_cpu_) tuning_.wait_for_quiet();
    auto start = Clock::now();
    tuning_.worker.note_compile(next.config, tuning_.builders.claim(next.programs, tuning_.stop));
    tuning_.worker.spent.building_s += seconds_since(start);

    tuning_.listener.launching(next.config);
    const auto reported = tuning_.worker.trial(next.config, best_us_);
    const auto& trial = reported.trial;
    ++made_;
    tuning_.record(trial);
    note_time(trial);
    if (!reported.output_digest.empty()) ++dissenters_[reported.output_digest];
    if (!reported.rounding_keys.empty()) {
        rounded_.emplace(reported.rounding_width, reported.rounding_keys);
    }

    start = Clock::now();
    strategy_->tell(trial);
    tuning_.worker.spent.searching_s += seconds_since(start);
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
