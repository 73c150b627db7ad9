#include "service/jobs/study.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "service/jobs/history.hpp"
#include "service/jobs/job.hpp"

namespace ktune::service {
namespace {

constexpr std::size_t most_untold_trials = 10'000;
constexpr std::size_t study_leaders = 5;

}  // namespace

std::string study_hash(const std::vector<Param>& params, const std::string& version) {
    std::set<std::string> names;
    for (const auto& param : params) names.insert(param.name);
    return content_hash(Json::array({"study 1", version, names}).dump());
}

Study::Study(Store& store, Target target, Space space, StudyOptions options)
    : store_(store),
      target_(std::move(target)),
      space_(std::move(space)),
      options_(std::move(options)) {
    auto past = read_past(store_, target_, options_.fresh ? store_.now_us() : 0);
    std::erase_if(past.stored, [&](const Trial& trial) { return !space_.contains(trial.config); });
    trials_ = std::move(past.stored);
    stored_ = trials_.size();
    best_ = fastest(trials_);

    auto search = options_.search;
    if (search.budget) *search.budget += std::ssize(trials_);
    search.first = std::move(past.leaders);
    search.histories = std::move(past.histories);
    strategy_ = make_strategy(space_, search);
    for (const auto& trial : trials_) strategy_->tell(trial);
}

Json Study::ask() {
    const std::scoped_lock lock(mutex_);
    const auto done = [](const char* why) { return Json{{"done", true}, {"stopped", why}}; };
    const auto& budget = options_.search.budget;
    if (budget && asked_ >= *budget) return done("budget");
    if (!budget && strategy_->converged()) return done("converged");
    if (untold_.size() >= most_untold_trials) {
        throw InputError(
            fmt::format("{} Trials are waiting to be told, which is the limit", untold_.size()),
            "limit");
    }
    const auto config = strategy_->ask();
    if (!config) return done("exhausted");
    untold_[++asked_] = *config;
    return {{"trial", asked_}, {"config", *config}};
}

Json Study::tell(std::int64_t number, Trial trial) {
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
    strategy_->tell(trial);
    if (trial.status == Status::ok && (!best_ || trial.time_us < best_->time_us)) best_ = trial;
    trials_.push_back(std::move(trial));
    return {{"best", best_ ? Json(*best_) : Json()}};
}

void Study::crown() {
    if (!best_) return;
    Race race{.checked_against = "client", .exact_only = !options_.any_size};
    const auto default_config = space_.default_config();
    for (const auto& trial : trials_) {
        if (trial.status != Status::ok) continue;
        race.entries.push_back({.config = trial.config, .time_us = trial.time_us});
        if (trial.config == default_config) race.default_time_us = trial.time_us;
    }
    std::ranges::stable_sort(race.entries, {}, &Trial::time_us);
    race.entries.resize(std::min(race.entries.size(), study_leaders));
    default_time_us_ = race.default_time_us;

    const auto served = target_.answer(store_).measured;
    const bool known =
        served && target_.answer(store_).source == Source::tuned &&
        served->config == stored_text(best_->config) && served->time_us == best_->time_us &&
        served->default_time_us == race.default_time_us && served->exact_only == race.exact_only;
    if (!known) store_.add_race(target_.key(), std::move(race));
}

Json Study::close() {
    const std::scoped_lock lock(mutex_);
    crown();
    auto result = target_.answer(store_).json();
    result["counts"] = count_by_status(trials_);
    result["default_time_us"] = default_time_us_ ? Json(*default_time_us_) : Json();
    return result;
}

void Study::leave() {
    const std::scoped_lock lock(mutex_);
    if (!options_.fresh) crown();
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
