#include "service/jobs/study.hpp"

#include <fmt/core.h>
#include <algorithm>

#include <nlohmann/json.hpp>
#include <set>

#include "db/trials.hpp"
#include "service/jobs/history.hpp"
#include "service/jobs/job.hpp"

namespace ktune::service {
namespace {

constexpr std::size_t most_untold_trials = 10'000;
constexpr std::size_t study_leaders = 5;

/// The times of a client's Trials are noisier than a Job's, so it is offered more to race.
constexpr std::size_t offered_leaders = 8;

/// The Trials that passed, the fastest first.
std::vector<Trial> passed_by_speed(std::vector<Trial> trials) {
    std::erase_if(trials, [](const Trial& trial) { return trial.status != Status::ok; });
    std::ranges::stable_sort(trials, {}, &Trial::time_us);
    return trials;
}

/// The entries of the client's own race. Where it ran none, the leaders among the Trials that are
/// stored since that date, whichever client told them.
Race stored_leaders(Sqlite& database, const Target& target, std::int64_t since_us,
                    const std::vector<Trial>& raced) {
    const auto& kernel = *target.kernel;
    auto trials = passed_by_speed(stored_trials(database, problem_row(database, target.key())));
    std::erase_if(trials, [&](const Trial& trial) { return trial.date_us < since_us; });
    Race race{.checked_against = "client"};
    const auto default_config = target.default_config();
    for (const auto& trial : trials) {
        if (trial.config == default_config) race.default_time_us = trial.time_us;
    }
    for (const auto& trial : raced.empty() ? trials : raced) {
        if (trial.config == default_config) race.default_time_us = trial.time_us;
        if (race.entries.size() < study_leaders && kernel.is_candidate(trial.config) &&
            kernel.allows(target.problem, nullptr, trial.config)) {
            race.entries.push_back({.config = trial.config, .time_us = trial.time_us});
        }
    }
    return race;
}

/// Serves the fastest of those, and gives the Study's name to its version. Returns the default's
/// time.
std::optional<double> crown(Store& store, const Target& target, bool any_size,
                            std::int64_t since_us, const std::vector<Trial>& raced = {}) {
    const auto named = store.catalog()->find_name(target.kernel->name());
    Race race;
    store.change_rows([&](Sqlite& database) {
        const auto row = problem_row(database, target.key());
        store_open_study(database, row, std::nullopt);
        race = stored_leaders(database, target, since_us, raced);
        if (race.entries.empty()) return std::vector<ProblemRow>{};
        race.exact_only = !any_size;
        const auto last = newest_race(database, row);
        if (!last || last->entries != race.entries || last->exact_only != race.exact_only ||
            last->default_time_us != race.default_time_us) {
            store.write_race(database, target.key(), race);
        }
        store_study(database, row, target.kernel->record().spec);
        // Results that name no version were served by the one that is about to lose the name.
        std::vector<ProblemRow> rows;
        if (named && named->record().kind == KernelKind::study) {
            rows = store_study_where_none(database, named->name(), named->record().hash,
                                          named->record().spec);
        }
        rows.push_back(row);
        return rows;
    });
    if (!race.entries.empty()) store.add_kernel(target.kernel, true);
    return race.default_time_us;
}

}  // namespace

void crown_open_studies(Store& store) {
    for (const auto& [row, any_size] : store.with_database(open_studies)) {
        StoredProblem open;
        store.with_database([&, only = row](Sqlite& database) {
            each_stored_problem(database, {.row = only},
                                [&](StoredProblem&& stored) { open = std::move(stored); });
        });
        if (auto version = store.catalog()->find_id(open.study)) {
            crown(store,
                  make_target(store, std::move(version), open.device, stored_values(open.problem)),
                  any_size, 0);
        }
    }
}

std::string study_hash(const std::vector<Param>& params, const std::string& version) {
    std::set<std::string> names;
    for (const auto& param : params) names.insert(param.name);
    return content_hash(Json::array({"study 1", version, names}).dump());
}

Study::Study(Store& store, Target target, Space space, StudyOptions options)
    : store_(store),
      target_(std::move(target)),
      space_(std::move(space)),
      options_(std::move(options)),
      since_us_(options_.fresh ? store_.next_date_us(target_.key()) : 0) {
    auto past = read_past(store_, target_, since_us_);
    std::erase_if(past.stored, [&](const Trial& trial) { return !space_.contains(trial.config); });
    trials_ = std::move(past.stored);
    stored_ = trials_.size();
    best_ = fastest(trials_);

    auto search = options_.search;
    if (search.budget) *search.budget += std::ssize(trials_);
    for (const auto& config : search.first) {
        require_in_space("first", config);
        unasked_first_.insert(config);
    }
    for (const auto& trial : trials_) unasked_first_.erase(trial.config);
    search.first.insert(search.first.end(), past.leaders.begin(), past.leaders.end());
    search.histories = std::move(past.histories);
    strategy_ = make_strategy(space_, search);
    for (const auto& trial : trials_) strategy_->tell(trial);

    store_.add_kernel(target_.kernel, false);
    store_.change_rows([&](Sqlite& database) {
        const auto row = problem_row(database, target_.key());
        store_study(database, row, target_.kernel->record().spec);
        if (!options_.fresh) store_open_study(database, row, options_.any_size);
        return std::vector{row};
    });
}

void Study::require_in_space(const char* what, const Config& config) const {
    const auto point = space_.find(config);
    if (!point || space_.config(*point) != config) {
        throw InputError(fmt::format("\"{}\" has {:.300}, which is no Config of the Study", what,
                                     to_text(config)));
    }
}

Json Study::ask() {
    const std::scoped_lock lock(mutex_);
    const auto done = [&](const char* why) {
        auto leaders = passed_by_speed(trials_);
        leaders.resize(std::min(leaders.size(), offered_leaders));
        return Json{{"done", true}, {"stopped", why}, {"leaders", leaders}};
    };
    const auto& budget = options_.search.budget;
    if (budget && asked_ >= *budget) return done("budget");
    if (!budget && unasked_first_.empty() && strategy_->converged()) return done("converged");
    if (untold_.size() >= most_untold_trials) {
        throw InputError(
            fmt::format("{} Trials are waiting to be told, which is the limit", untold_.size()),
            "limit");
    }
    const auto config = strategy_->ask();
    if (!config) return done("exhausted");
    unasked_first_.erase(*config);
    untold_[++asked_] = *config;
    return {{"trial", asked_}, {"config", *config}};
}

Json Study::tell(std::int64_t number, Trial trial, std::optional<double> build_s) {
    const std::scoped_lock lock(mutex_);
    const auto asked = untold_.find(number);
    if (asked == untold_.end()) {
        throw InputError(fmt::format(
            "trial {} {}", number,
            number >= 1 && number <= asked_ ? "has been told already" : "was never asked for"));
    }
    trial.config = asked->second;
    store_.add_trial(target_.key(), trial);
    untold_.erase(asked);
    if (build_s) strategy_->tell_build(trial.config, *build_s);
    strategy_->tell(trial);
    if (trial.status == Status::ok && (!best_ || trial.time_us < best_->time_us)) best_ = trial;
    trials_.push_back(std::move(trial));
    return {{"best", best_ ? Json(*best_) : Json()}};
}

Json Study::close(std::vector<Trial> raced) {
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : raced) require_in_space("race", entry.config);
    const auto default_time_us =
        crown(store_, target_, options_.any_size, since_us_, passed_by_speed(std::move(raced)));
    auto result = target_.answer(store_).json();
    result["counts"] = count_by_status(trials_);
    result["default_time_us"] = default_time_us ? Json(*default_time_us) : Json();
    return result;
}

void Study::leave() {
    const std::scoped_lock lock(mutex_);
    if (!options_.fresh) crown(store_, target_, options_.any_size, since_us_);
}

std::int64_t Studies::add(std::shared_ptr<Study> study, const std::shared_ptr<void>& client,
                          std::int64_t most) {
    const std::scoped_lock lock(mutex_);
    while (std::ssize(open_) >= most) {
        const auto idlest = std::ranges::min_element(open_, {}, [](const auto& entry) {
            return std::pair(!entry.second.client.expired(), entry.second.last_use);
        });
        if (!idlest->second.client.expired()) {
            throw InputError(
                fmt::format("{} Studies are open, which is the limit (max_studies); close some",
                            open_.size()),
                "limit");
        }
        open_.erase(idlest);
    }
    open_[++last_number_] = {std::move(study), client, ++uses_};
    return last_number_;
}

std::shared_ptr<Study> Studies::use(std::int64_t number, const std::shared_ptr<void>& client) {
    const std::scoped_lock lock(mutex_);
    const auto found = open_.find(number);
    if (found == open_.end()) {
        throw InputError(
            fmt::format(
                "study {} is not open; open it again, and it carries on from its told Trials",
                number),
            "unknown_study");
    }
    found->second.client = client;
    found->second.last_use = ++uses_;
    return found->second.study;
}

std::shared_ptr<Study> Studies::find(std::int64_t number) const {
    const std::scoped_lock lock(mutex_);
    const auto found = open_.find(number);
    return found == open_.end() ? nullptr : found->second.study;
}

void Studies::remove(std::int64_t number) {
    const std::scoped_lock lock(mutex_);
    open_.erase(number);
}

std::vector<std::shared_ptr<Study>> Studies::all() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<Study>> studies;
    studies.reserve(open_.size());
    for (const auto& [number, entry] : open_) studies.push_back(entry.study);
    return studies;
}

}  // namespace ktune::service
