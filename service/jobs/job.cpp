#include "service/jobs/job.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include <utility>
#include "tuner/base/clock.hpp"

namespace ktune::service {
namespace {

constexpr std::array job_states{"queued", "running", "done", "failed", "cancelled"};

template <class Held>
Json or_null(const std::optional<Held>& value) {
    return value ? Json(*value) : Json();
}

template <class Held>
std::optional<Held> unless_null(const Json& json) {
    return json.is_null() ? std::nullopt : std::optional(json.get<Held>());
}

Json counts_json(std::map<Status, std::int64_t> counts) {
    Json json;
    for (const auto status : {Status::ok, Status::wrong, Status::build_failed,
                              Status::launch_failed, Status::crashed, Status::timeout}) {
        json[to_text(status)] = counts[status];
    }
    return json;
}

JobOrder read_order(const Json& json) {
    return {.kernel = json.at("kernel"),
            .spec = json.at("spec"),
            .device = json.at("device"),
            .twin = json.at("twin"),
            .card = json.value("card", ""),
            .problem = json.at("problem").get<Problem>(),
            .range = unless_null<SizeRange>(json.value("range", Json())),
            .inputs = json.at("inputs").get<InputHashes>(),
            .strategy = json.at("strategy"),
            .seed = json.at("seed"),
            .budget_trials = unless_null<std::int64_t>(json.at("budget")),
            .budget_s = unless_null<double>(json.at("budget_s")),
            .timeout_s = unless_null<double>(json.at("timeout_s")),
            .build_timeout_s = unless_null<double>(json.value("build_timeout_s", Json())),
            .shard = {json.at("shard").at(0), json.at("shard").at(1)},
            .entrants = json.value("entrants", std::vector<Config>{}),
            .fresh = json.at("fresh"),
            .background = json.at("background")};
}

Json order_json(const JobOrder& order) {
    Json json;
    json["kernel"] = order.kernel;
    json["spec"] = order.spec;
    json["device"] = order.device;
    json["twin"] = order.twin;
    json["card"] = order.card;
    json["problem"] = order.problem;
    json["range"] = or_null(order.range);
    json["inputs"] = order.inputs;
    json["strategy"] = order.strategy;
    json["seed"] = order.seed;
    json["budget"] = or_null(order.budget_trials);
    json["budget_s"] = or_null(order.budget_s);
    json["timeout_s"] = or_null(order.timeout_s);
    json["build_timeout_s"] = or_null(order.build_timeout_s);
    json["shard"] = {order.shard.index, order.shard.count};
    json["entrants"] = order.entrants;
    json["fresh"] = order.fresh;
    json["background"] = order.background;
    return json;
}

}  // namespace

Json space_size_json(double size) {
    return size < 1e18 ? Json(std::llround(size)) : Json(size);
}

Json count_by_status(const std::vector<Trial>& trials) {
    std::map<Status, std::int64_t> counts;
    for (const auto& trial : trials) ++counts[trial.status];
    return counts_json(counts);
}

Job::Job(std::int64_t number, JobOrder order) : number(number), order(std::move(order)) {}

Job::Job(const Json& record)
    : number(record.at("job")),
      order(read_order(record.at("order"))),
      started_us_(record.at("started_us")),
      earlier_runs_s_(record.at("elapsed_s")),
      elsewhere_trials_(record.value("range_trials", 0)) {
    if (!record.contains("outcome")) return;
    const std::string state = record.at("status").at("state");
    state_ = static_cast<State>(std::ranges::find(job_states, state) - job_states.begin());
    final_status_ = to_line(record.at("status"));
    outcome_ = to_line(record.at("outcome"));
}

Json Job::record() const {
    const std::scoped_lock lock(mutex_);
    Json record{{"job", number},
                {"order", order_json(order)},
                {"started_us", started_us_},
                {"elapsed_s", elapsed_s()}};
    if (order.range) record["range_trials"] = trials_made();
    if (ended()) {
        record["status"] = status();
        record["outcome"] = Json::parse(outcome_);
    }
    return record;
}

Job::State Job::state() const {
    const std::scoped_lock lock(mutex_);
    return state_;
}

std::string Job::title() const {
    return fmt::format("{}job {} ({} {})", order.background ? "background " : "", number,
                       order.kernel, to_text(order.problem));
}

double Job::elapsed_s() const {
    const std::scoped_lock lock(mutex_);
    return earlier_runs_s_ + (state_ == State::running ? tuning::seconds_since(run_start_) : 0);
}

std::optional<double> Job::left_s() const {
    if (state_ != State::running || (progress_.phase != "searching" && !order.range))
        return std::nullopt;
    std::optional<double> left;
    // The first Trial bears the cost of starting, so it is left out of the pace.
    if (progress_.planned && run_trials_ > 1 && !order.range) {
        left = tuning::seconds_since(*first_trial_end_) / (run_trials_ - 1) *
               std::max<std::int64_t>(*progress_.planned - run_trials_, 0);
    }
    if (order.budget_s) {
        const double allowed = std::max(*order.budget_s - elapsed_s(), 0.0);
        left = std::min(left.value_or(allowed), allowed);
    }
    return left;
}

Json Job::status() const {
    const std::scoped_lock lock(mutex_);
    if (!final_status_.empty()) return Json::parse(final_status_);
    Json json;
    json["job"] = number;
    json["kernel"] = order.kernel;
    json["problem"] = order.problem;
    json["device"] = order.device;
    json["background"] = order.background;
    json["state"] = job_states.at(static_cast<std::size_t>(state_));
    json["phase"] = progress_.phase;
    json["strategy"] = progress_.strategy.empty() ? order.strategy : progress_.strategy;
    json["space_size"] = space_size_json(progress_.space_size);
    json["trials"] = trials_made();
    json["planned"] = progress_.planned ? Json(earlier_trials_ + *progress_.planned) : Json();
    if (order.range) {
        json["range"] = *order.range;
        json["at"] = at_;
        json["tuned_problems"] = tuned_problems_;
        json["planned"] = or_null(order.budget_trials);
    }
    json["counts"] = counts_json(counts_);
    json["best"] = or_null(best_);
    const auto default_trial = trials_.find(default_config_);
    const bool timed = default_trial != trials_.end() && default_trial->second.status == Status::ok;
    json["default_time_us"] = timed ? Json(default_trial->second.time_us) : Json();
    json["elapsed_s"] = elapsed_s();
    json["left_s"] = or_null(left_s());
    if (state_ == State::failed) json["error"] = Json::parse(outcome_).at("message");
    return json;
}

void Job::watch(const Reply& reply, bool with_progress) {
    add_watcher({reply, with_progress ? Interest::progress : Interest::outcome});
}

void Job::report_end(const Reply& reply) {
    add_watcher({reply, Interest::end});
}

void Job::add_watcher(const Watcher& watcher) {
    if (!watcher.reply.expected()) return;
    const std::scoped_lock lock(mutex_);
    if (ended()) return tell_end(watcher);
    std::erase_if(watchers_, [](const Watcher& other) { return other.reply.abandoned(); });
    watchers_.push_back(watcher);
    if (watcher.interest == Interest::progress) watcher.reply.progress(status());
}

std::int64_t Job::start(std::int64_t now_us) {
    const std::scoped_lock lock(mutex_);
    state_ = State::running;
    run_start_ = std::chrono::steady_clock::now();
    progress_.phase = "preparing";
    if (started_us_ == 0) started_us_ = now_us;
    tell_progress();
    return started_us_;
}

void Job::turn_to(Problem problem, std::size_t tuned) {
    const std::scoped_lock lock(mutex_);
    at_ = std::move(problem);
    tuned_problems_ = tuned;
    elsewhere_trials_ += std::exchange(earlier_trials_, 0) + std::exchange(run_trials_, 0);
}

std::int64_t Job::trials_made() const {
    const std::scoped_lock lock(mutex_);
    return elsewhere_trials_ + earlier_trials_ + run_trials_;
}

void Job::carry_on(const std::vector<Trial>& stored, std::int64_t own, Config default_config) {
    const std::scoped_lock lock(mutex_);
    trials_.clear();
    counts_.clear();
    for (const auto& trial : stored) {
        trials_[trial.config] = {.status = trial.status, .time_us = trial.time_us};
        ++counts_[trial.status];
    }
    best_ = fastest(stored);
    earlier_trials_ = own;
    run_trials_ = 0;
    first_trial_end_.reset();
    default_config_ = std::move(default_config);
}

void Job::set_progress(const TuningProgress& progress) {
    const std::scoped_lock lock(mutex_);
    progress_ = progress;
    tell_progress();
}

void Job::add_trial(const Trial& trial) {
    const std::scoped_lock lock(mutex_);
    const auto [slot, added] = trials_.try_emplace(trial.config);
    added ? ++run_trials_ : --counts_[slot->second.status];
    ++counts_[trial.status];
    slot->second = {.status = trial.status, .time_us = trial.time_us};
    if (!first_trial_end_) first_trial_end_ = std::chrono::steady_clock::now();

    const auto consider = [&](const Config& config, const Trial& other) {
        if (other.status != Status::ok || (best_ && best_->time_us <= other.time_us)) return;
        best_ = Trial{.config = config, .time_us = other.time_us};
    };
    if (best_ && best_->config == trial.config) {
        best_.reset();
        for (const auto& [config, other] : trials_) consider(config, other);
    }
    consider(trial.config, trial);
    tell_progress();
}

void Job::stop_clock() {
    earlier_runs_s_ = elapsed_s();
    state_ = State::queued;
}

void Job::wait(const std::string& phase) {
    const std::scoped_lock lock(mutex_);
    if (ended()) return;
    stop_clock();
    progress_.phase = phase;
    tell_progress();
}

void Job::end(State state, const Json& outcome) {
    const std::scoped_lock lock(mutex_);
    stop_clock();
    state_ = state;
    outcome_ = to_line(outcome);
    progress_.phase.clear();
    final_status_ = to_line(status());
    trials_.clear();
}

void Job::tell_watchers() {
    const std::scoped_lock lock(mutex_);
    for (const auto& watcher : std::exchange(watchers_, {})) tell_end(watcher);
}

void Job::tell_end(const Watcher& watcher) const {
    if (watcher.interest == Interest::end) {
        watcher.reply.result(status());
    } else if (state_ == State::done) {
        watcher.reply.result(Json::parse(outcome_));
    } else {
        watcher.reply.error(Json::parse(outcome_));
    }
}

void Job::tell_progress() {
    Json now;
    for (const auto& watcher : watchers_) {
        if (watcher.interest != Interest::progress) continue;
        if (now.is_null()) now = status();
        watcher.reply.progress(now);
    }
}

}  // namespace ktune::service
