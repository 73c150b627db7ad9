#include "service/jobs/job_run.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <utility>

#include <nlohmann/json.hpp>

#include "db/trials.hpp"
#include "service/jobs/sizes/size_learner.hpp"
#include "tuner/spec/fixture.hpp"
#include "tuner/spec/open_questions.hpp"

namespace ktune::service {
namespace {

/// A background Job rests, and looks whether the device is wanted, after this much work.
constexpr double background_stretch_s = 2;

/// A user's Job waits out this many disturbances, for 0.25 s and then twice as long each time.
constexpr int most_awaited_disturbances = 4;

constexpr std::size_t likely_winners_tried = 4;

/// What a Problem's first Job starts from.
std::vector<Config> leaders_of_other_sizes(const Store& store, const Target& target) {
    const auto answers = store.answers();
    const auto& kernel = *target.kernel;
    auto configs = answers->likely_winners(kernel, target.identity, target.limits(), target.problem,
                                           likely_winners_tried);
    if (kernel.has_no_size_bound()) return configs;
    const auto closest =
        answers->closest_winner(kernel, target.identity, target.limits(), target.problem);
    if (closest) configs.insert(configs.begin(), *closest);
    return configs;
}

}  // namespace

Target target_of(const Store& store, const JobOrder& order) {
    const auto catalog = store.catalog();
    // An upgrade gives a built-in another id. Only today's is tuned, and serves the others.
    auto kernel = catalog->find_id(order.spec);
    kernel = kernel ? catalog->current(kernel) : catalog->by_name(order.kernel);
    const auto devices = store.devices();
    const auto index = devices->index_of_model(order.device);
    if (!index) devices->refuse(order.device.name);
    auto problem = order.problem;
    for (const auto& [name, least] : order.range.value_or(SizeRange{}).least) problem[name] = least;
    problem = kernel->canonical(problem);
    return make_target(store, std::move(kernel), devices->present[*index].identity,
                       std::move(problem));
}

JobRun::JobRun(Context& context, const IdleWatch& idle_watch, Job& job, const JobOrder& order,
               Target target, std::stop_source stop)
    : context_(context),
      idle_watch_(idle_watch),
      job_(job),
      order_(order),
      target_(std::move(target)),
      key_(target_.key()),
      default_config_(target_.default_config()),
      stop_(std::move(stop)) {}

JobRun::~JobRun() {
    try {
        context_.store.set_launch(key_, nullptr);
    } catch (const std::exception& error) {
        context_.log.warning(error.what());
    }
}

Past JobRun::usable_past(std::int64_t started_us, bool default_was_judge) const {
    auto past = read_past(context_.store, target_, order_.fresh ? started_us : 0);
    const auto answers = context_.store.answers();
    std::map<std::optional<Config>, bool> judges;
    std::erase_if(past.stored, [&](const Trial& trial) {
        const bool is_unnamed = default_was_judge && trial.basis.checks == 0;
        const auto [judge, added] =
            judges.try_emplace(is_unnamed ? std::nullopt : std::optional(trial.basis.judge));
        if (added) {
            judge->second = answers->judge_stands(*target_.kernel, target_.identity,
                                                  target_.limits(), target_.problem, judge->first);
        }
        if (!judge->second) return true;
        // Older checks blamed Configs for rounding and for the machine's faults. A hang costs too
        // much to try again.
        const bool outdated = trial.basis.checks < checks_version && trial.status != Status::ok &&
                              trial.status != Status::timeout &&
                              trial.evidence != machine_went_down;
        if (outdated && is_harmful(trial.status)) past.doubted.push_back(trial.config);
        return outdated;
    });
    return past;
}

TuningRequest JobRun::request(std::int64_t started_us) {
    const auto& order = order_;
    const auto inputs = context_.store.with_database([&](Sqlite& database) {
        const auto row = problem_row(database, key_);
        auto known = stored_inputs(database, row);
        if (order.inputs.empty() && known.empty()) {
            if (const auto earlier = earlier_row(context_.store, database, target_)) {
                known = stored_inputs(database, earlier->row);
                if (!known.empty()) store_inputs(database, row, known);
            }
        }
        if (order.inputs.empty() || order.inputs == known) return known;
        if (!order.fresh && count_trials(database, row) > 0) {
            throw InputError(fmt::format("the Trials stored for data={} were made on other files; "
                                         "give these another label, "
                                         "or `retune`",
                                         key_.problem.at("data").text()),
                             "bad_problem");
        }
        store_inputs(database, row, order.inputs);
        return order.inputs;
    });
    TuningRequest request{.spec = target_.kernel->spec(), .problem = target_.problem};
    if (inputs.empty() && key_.problem.contains("data") && target_.kernel->depends_on_data()) {
        throw InputError(fmt::format("data={} names your own data, so give its files with --in",
                                     key_.problem.at("data").text()),
                         "bad_problem");
    }
    for (const auto& [buffer, hash] : inputs) {
        request.inputs[buffer] = uploaded_file(context_.home.data(), hash);
    }
    auto past = usable_past(started_us, target_.kernel->record().kind != KernelKind::builtin &&
                                            lacks_reference(*request.spec, request.inputs));
    const auto default_trial = std::ranges::find(past.stored, default_config_, &Trial::config);
    if (default_trial != past.stored.end() && default_trial->status == Status::crashed)
        default_crash_ = default_trial->evidence;
    const std::int64_t own = std::ranges::count_if(
        past.stored, [&](const Trial& trial) { return trial.date_us >= started_us; });
    job_.carry_on(past.stored, own, default_config_);

    request.known = order.known;
    // A Job that only races, and names no entrants, runs the newest race again.
    request.entrants =
        order.budget_trials == 0 && order.entrants.empty() ? past.leaders : order.entrants;
    request.bounded = !target_.kernel->has_no_size_bound();
    // A range times its leaders at other sizes anyway.
    request.checks_other_sizes = request.bounded || !order.range;
    request.more_follow = order.range.has_value();
    if (past.leaders.empty() && !order.range)
        past.leaders = leaders_of_other_sizes(context_.store, target_);
    past.leaders.insert(past.leaders.begin(), order.entrants.begin(), order.entrants.end());
    std::ranges::move(past.doubted, std::back_inserter(past.leaders));
    request.search = {.strategy = order.strategy,
                      .seed = order.seed,
                      .first = std::move(past.leaders),
                      .histories = std::move(past.histories)};
    request.shard = order.shard;
    request.stored = std::move(past.stored);
    request.served = std::move(past.served);
    if (order.budget_trials)
        request.budget_trials = std::max<std::int64_t>(*order.budget_trials - own, 0);
    if (order.budget_s) request.budget_s = std::max(*order.budget_s - job_.elapsed_s(), 1e-3);
    request.timeout_s = order.timeout_s;
    request.build_timeout_s = order.build_timeout_s.value_or(context_.settings()->build_timeout_s);
    request.python = context_.settings()->python;
    request.background = order.background;
    return request;
}

std::optional<Json> JobRun::run(Tuner& tuner, std::int64_t started_us, const VisitTerms& terms) {
    auto wanted = request(started_us);
    wanted.search.first.insert(wanted.search.first.begin(), terms.first.begin(), terms.first.end());
    wanted.search_s = terms.search_s;
    auto tuned = tuner.tune(wanted, *this, stop_.get_token());
    if (!tuned || gave_way_) return std::nullopt;
    store(*tuned);
    if (!order_.range) refresh_size_models(context_, key_.kernel);
    return result(*tuned);
}

Basis JobRun::basis(const Config& default_config) const {
    return {.judge = default_is_judge_ ? default_config : Config{}};
}

void JobRun::store(TuningResult& tuned) {
    auto& store = context_.store;
    if (auto& failure = tuned.failure) {
        failure->trial.basis = basis(failure->default_config);
        store.add_trial({key_.kernel, key_.hash, key_.device, failure->problem}, failure->trial);
    }
    // An entrant may have passed without a Trial of this Job, which must not leave an old failure
    // standing.
    for (auto entry : tuned.race.entries) {
        const auto old = store.with_database([&](Sqlite& database) {
            return find_trial(database, problem_row(database, key_), entry.config);
        });
        if (!old || old->trial.status == Status::ok) continue;
        entry.basis = basis(default_config_);
        store.add_trial(key_, std::move(entry));
    }
    tuned.race.basis = basis(default_config_);
    tuned.race.constraints = target_.kernel->spec()->constraints_hash;
    store.add_race(key_, tuned.race);
}

Json JobRun::result(const TuningResult& tuned) {
    const auto& race = tuned.race;
    const auto won = context_.store.answers()->exact(
        *target_.kernel, target_.identity, target_.limits(), target_.problem, Pins::ignore);
    if (!won) throw Error("the results were forgotten as the Job ended");
    auto json = won->json();
    const auto status = job_.status();
    for (const char* field : {"job", "strategy", "space_size", "elapsed_s"})
        json[field] = status.at(field);
    json["device"] = key_.device;
    json["new_trials"] = status.at("trials");
    const auto trials = context_.store.with_database(
        [&](Sqlite& database) { return stored_trials(database, problem_row(database, key_)); });
    const bool exact_only = won->reach.exact_only;
    json["range"] = won->reach.range ? Json(*won->reach.range) : Json();
    json["counts"] = count_by_status(trials);
    json["default_config"] = default_config_;
    json["default_time_us"] = race.default_time_us ? Json(*race.default_time_us) : Json();
    json["metrics"] = target_.metrics(race.winner().config);
    json["exact_only"] = exact_only;
    json["stopped"] = tuned.stopped;
    json["notes"] = tuned.notes;
    if (const auto open = placed_questions(target_.kernel->spec()->files); !open.empty())
        json["check"] = open;
    if (exact_only && !race.exact_only) {
        json["notes"].push_back(
            "The winner is served for this exact size only: its Trial at another size has failed.");
    }
    if (const auto served = target_.answer(context_.store); served.source == Source::pinned) {
        const auto tried = std::ranges::find(trials, stored_values(served.config), &Trial::config);
        const bool failed = tried != trials.end() && tried->status != Status::ok;
        json["notes"].push_back(fmt::format(
            "A pinned Config is served in place of this winner{}; `ktune forget --pins` removes "
            "it.",
            failed ? fmt::format(", though its Trial ended as `{}`", to_text(tried->status)) : ""));
    }
    json["spent"] = {{"preparing_s", tuned.spent.preparing_s},
                     {"building_s", tuned.spent.building_s},
                     {"running_s", tuned.spent.running_s},
                     {"checking_s", tuned.spent.checking_s},
                     {"searching_s", tuned.spent.searching_s}};
    const auto catalog = context_.store.catalog();
    if (const auto asked = catalog->find_id(job_.order.spec);
        asked && catalog->current(asked) != asked) {
        // The caller holds a released built-in's code, which may lack today's Configs.
        const auto theirs = make_target(context_.store, asked, key_.device, job_.order.problem);
        json.update(theirs.answer(context_.store).json());
        json["default_config"] = theirs.default_config();
        json["notes"].push_back(
            fmt::format("Today's code of {} was tuned. The Config is the one that {} now gets.",
                        key_.kernel, catalog->full_name(asked)));
    }
    return json;
}

void JobRun::rest() {
    const std::chrono::duration<double> worked = std::chrono::steady_clock::now() - last_rest_;
    if (worked.count() < background_stretch_s) return;
    const double duty = context_.settings()->background_duty;
    const bool idle = idle_watch_.is_idle(*target_.limits(), order_.twin,
                                          worked.count() * (1 - duty) / duty, stop_.get_token());
    if (!idle && !stop_.stop_requested()) give_way();
    last_rest_ = std::chrono::steady_clock::now();
}

void JobRun::give_way() {
    gave_way_ = true;
    stop_.request_stop();
}

void JobRun::progressed(const TuningProgress& progress) {
    if (std::exchange(judge_is_running_, false)) context_.store.set_launch(key_, nullptr);
    default_is_judge_ = progress.checked_against == "default";
    job_.set_progress(progress);
}

void JobRun::judging() {
    if (default_crash_) {
        throw Error(fmt::format("the default Config ({}) is the reference, and it has crashed: {}\n"
                                "Name another default, or run it again with `ktune retune`.",
                                to_text(default_config_), *default_crash_),
                    "reference_failed");
    }
    context_.store.set_launch(key_, &default_config_);
    judge_is_running_ = true;
}

void JobRun::launching(const Config& config) {
    if (order_.background) rest();
    context_.store.set_launch(key_, &config);
}

void JobRun::finished(const Trial& trial) {
    auto judged = trial;
    judged.basis = basis(default_config_);
    context_.store.add_trial(key_, std::move(judged));
    job_.add_trial(trial);
}

bool JobRun::disturbed() {
    // With an `idle_load` of 1 the administrator has said that a busy device will do.
    if (order_.background && context_.settings()->idle_load < 1) {
        give_way();
        return true;
    }
    if (disturbances_ == most_awaited_disturbances) return false;
    sleep_unless_stopped(0.25 * (1 << disturbances_++), stop_.get_token());
    return true;
}

}  // namespace ktune::service
