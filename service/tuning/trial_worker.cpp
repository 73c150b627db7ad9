#include "service/tuning/trial_worker.hpp"

#include <fmt/core.h>
#include <utility>

#include <algorithm>

#include "service/worker/messages.hpp"
#include "tuner/base/median.hpp"
#include "tuner/plan/kernel_names.hpp"
#include "tuner/spec/fixture.hpp"

namespace ktune::tuning {
namespace {

constexpr double default_run_limit_s = 60;

/// Once there is a best time, a run may take this many times as long, or the least limit.
constexpr double slowest_run_ratio = 100;
constexpr double least_run_limit_s = 3;

/// A plain reference may be much slower than any Config.
constexpr double reference_limit_ratio = 5;

/// A worker that is killed this often in one request is not killed by chance.
constexpr int most_kills = 3;

/// If emptying ktune's cache has not helped, the damage is in one that the user has named.
constexpr int most_rescues = 2;

/// The median of this many builds tells how fast the machine compiles, whatever one slow Config
/// does.
constexpr std::size_t least_recent_compiles = 3;
constexpr std::size_t most_recent_compiles = 15;

double& account_of(TimeSpent& spent, const std::string& stage) {
    if (stage == "building") return spent.building_s;
    if (stage == "warming" || stage == "running") return spent.running_s;
    return stage == "checking" ? spent.checking_s : spent.preparing_s;
}

}  // namespace

TrialWorker::TrialWorker(std::unique_ptr<WorkerProcess>& process, const WorkerSetup& setup,
                         const Device& device, const TuningRequest& request, std::stop_token stop)
    : process_(process),
      setup_(setup),
      device_(device),
      request_(request),
      stop_(std::move(stop)) {}

TrialWorker::~TrialWorker() {
    if (on_spare_) process_.reset();
}

void TrialWorker::open() {
    if (process_) return;
    process_ = std::make_unique<WorkerProcess>(
        setup_.program, on_spare_ ? spare_->path() : setup_.cache,
        WorkerOptions{.low_priority = request_.background, .own_caches = on_spare_});
    prepared_ = false;
    try {
        call({{"method", "open"}, {"device", device_}, {"twin", setup_.twin}}, 0);
    } catch (const Error& error) {
        process_.reset();
        const auto* lost = dynamic_cast<const WorkerLost*>(&error);
        if (lost != nullptr && lost->killed) throw;
        throw Error(fmt::format("cannot use {}: {}", device_.identity.name, error.what()),
                    error.kind());
    }
}

void TrialWorker::prepare(const Problem& problem, const Config& default_config,
                          const std::function<void()>& judging) {
    problem_ = problem;
    default_config_ = default_config;
    prepared_ = false;
    ready(judging);
}

void TrialWorker::ready(const std::function<void()>& judging) {
    const auto subject = "making the inputs and the expected values";
    const double limit_s = reference_limit_ratio * request_.timeout_s.value_or(default_run_limit_s);
    Attempts attempts;
    while (!process_ || !prepared_) {
        bool set_up = false;
        try {
            open();
            worker::Prepared prepared = call({{"method", "prepare"},
                                              {"files", request_.spec->files},
                                              {"problem", problem_},
                                              {"inputs", request_.inputs},
                                              {"default", default_config_},
                                              {"hold_default", static_cast<bool>(judging)},
                                              {"python", request_.python},
                                              {"script_limit_s", limit_s}},
                                             limit_s, default_config_);
            if (prepared.awaits_default) {
                set_up = true;
                judging();
                prepared = call({{"method", "judge"}}, limit_s, default_config_);
            }
            checked_against_ = prepared.checked_against;
            fixed_data_ = prepared.fixed_data;
            blind_spot_ = prepared.blind_spot;
            host_clock_ = prepared.host_clock;
            prepared_ = true;
            conclude(attempts, Status::ok);
        } catch (const WorkerLost& lost) {
            if (retries({lost.status, lost.what(), lost.killed}, attempts, subject)) continue;
            conclude(attempts, lost.status);
            throw Error(lost_in_prepare(lost, set_up), "reference_failed");
        } catch (const InputError&) {
            process_.reset();
            throw;
        } catch (const Error& error) {
            process_.reset();
            const auto status = stage_ == "building" ? Status::build_failed : Status::launch_failed;
            if (retries({status, error.what()}, attempts, subject)) continue;
            conclude(attempts, status);
            throw;
        }
    }
}

std::string TrialWorker::lost_in_prepare(const WorkerLost& lost, bool set_up) const {
    const auto& spec = *request_.spec;
    if (builds_ == 0) {
        return fmt::format("making the inputs and the expected values of {} failed: {}", spec.name,
                           lost.what());
    }
    const auto fixture = make_fixture(spec, problem_, device_, default_config_, request_.inputs);
    std::string culprit;
    if (!set_up && builds_ == 1 && !fixture.setup.launches.empty()) {
        culprit = "the [[setup]], with the " + kernels_text(fixture.setup);
    } else if (!fixture.reference.launches.empty()) {
        culprit = "the [[reference]], with the " + kernels_text(fixture.reference);
    } else {
        culprit = fmt::format("the default Config ({}), with the {}", to_text(default_config_),
                              kernels_text(make_plan(spec, problem_, device_, default_config_)));
    }
    const char* advice =
        "A buffer is probably too short: compare each `size` with the largest index that the "
        "kernel uses.";
    if (lost.status == Status::timeout) {
        advice = stage_ == "building" ? "`--build-timeout` allows a longer build."
                                      : "Does it loop for ever? `--timeout` allows a longer run.";
    } else if (stage_ == "building") {
        advice = "The driver's compiler has crashed on this source.";
    }
    return fmt::format("{}: {}, failed: {}\n{}", spec.name, culprit, lost.what(), advice);
}

bool TrialWorker::retries(const Failure& failure, Attempts& attempts, const std::string& subject) {
    if (failure.status == Status::ok || failure.status == Status::wrong) return false;
    if (failure.killed) {
        if (++attempts.kills < most_kills) return true;
        throw MachineFault(fmt::format(
            "the worker was killed {} times while {}: {}\nThe system does that when memory runs "
            "out. Free some, or tune a smaller Problem or Space.",
            most_kills, subject, failure.evidence));
    }
    require_sound_machine(setup_.cache, failure.evidence);
    // An earlier Config may have damaged the worker, and drivers crash on a damaged cache.
    const bool doubtful =
        failure.by_checker || failure.status == Status::crashed ||
        (failure.status == Status::build_failed && !blames_source(failure.evidence));
    if (doubtful && !attempts.doubted) {
        process_.reset();
        if (!spare_) spare_.emplace(setup_.cache);
        attempts.doubted = failure.status;
        attempts.left_cache = !std::exchange(on_spare_, true);
        return true;
    }
    if (!failure.by_checker) return false;
    throw MachineFault(
        fmt::format("ktune's own check failed on {} while {}, which says nothing of "
                    "that Config: {}",
                    device_.identity.name, subject, failure.evidence));
}

void TrialWorker::conclude(Attempts& attempts, Status status) {
    const auto past = std::exchange(attempts, {});
    if (!past.left_cache) return;
    if (status != past.doubted) {
        empty_cache(setup_.cache);
        if (++rescues_ >= most_rescues) return;
    }
    process_.reset();
    on_spare_ = false;
}

ReportedTrial TrialWorker::trial(const Config& config, double best_us) {
    auto reported = measure("trial", config, best_us);
    if (recent_compiles_s_.size() == most_recent_compiles) {
        recent_compiles_s_.erase(recent_compiles_s_.begin());
    }
    recent_compiles_s_.push_back(compile_s_[config]);
    return reported;
}

Trial TrialWorker::check(const Config& config) {
    return measure("check", config, 0).trial;
}

Trial TrialWorker::time(const Config& config) {
    return measure("time", config, 0).trial;
}

std::vector<LaunchShare> TrialWorker::launch_shares(const Config& config) {
    ready();
    try {
        return call({{"method", "shares"}, {"config", config}},
                    request_.timeout_s.value_or(default_run_limit_s), config);
    } catch (const Error&) {
        process_.reset();
        return {};
    }
}

void TrialWorker::release() {
    if (!process_) return;
    try {
        call({{"method", "release"}, {"cache_bytes", setup_.cache_bytes}}, 0);
    } catch (const WorkerLost&) {
        // A worker that has died holds no memory either.
    }
}

ReportedTrial TrialWorker::measure(const char* method, const Config& config, double best_us) {
    double run_limit_s = request_.timeout_s.value_or(default_run_limit_s);
    if (best_us > 0) {
        run_limit_s =
            std::min(run_limit_s, std::max(least_run_limit_s, slowest_run_ratio * best_us / 1e6));
    }
    Attempts attempts;
    while (true) {
        ready();
        ReportedTrial reported;
        bool killed = false;
        try {
            const worker::Outcome outcome =
                call({{"method", method}, {"config", config}, {"best_us", best_us}}, run_limit_s,
                     config);
            if (outcome.tainted) process_.reset();
            reported.trial = {.config = config,
                              .status = parse_status(outcome.status),
                              .time_us = outcome.time_us,
                              .repeats = outcome.repeats,
                              .evidence = outcome.evidence};
            reported.trial.resources = outcome.resources;
            reported.output_digest = outcome.output_digest;
            reported.rounding_keys = outcome.rounding_keys;
            reported.rounding_width = outcome.rounding_width;
        } catch (const WorkerLost& lost) {
            reported.trial = {.config = config, .status = lost.status, .evidence = lost.what()};
            killed = lost.killed;
        }
        const auto status = reported.trial.status;
        // A stray write of the Config's may well crash the check that follows it.
        const bool by_checker = stage_ == "checking" && status != Status::crashed;
        if (retries({status, reported.trial.evidence, killed, by_checker}, attempts,
                    "trying " + to_text(config))) {
            continue;
        }
        conclude(attempts, status);
        return reported;
    }
}

void TrialWorker::note_compile(const Config& config, double time_s) {
    auto& longest_s = compile_s_[config];
    longest_s = std::max(longest_s, time_s);
}

Json TrialWorker::call(const Json& request, double run_limit_s, const Config& config) {
    const double usual_compile_s =
        recent_compiles_s_.size() < least_recent_compiles ? 0 : median(recent_compiles_s_);
    stage_.clear();
    builds_ = 0;
    auto entered = Clock::now();
    const auto leave = [&] {
        const double took_s = seconds_since(std::exchange(entered, Clock::now()));
        account_of(spent, stage_) += took_s;
        return took_s;
    };
    const auto enter = [&](const std::string& next) {
        const double took_s = leave();
        if (stage_ == "building" || stage_ == "warming") note_compile(config, took_s);
        stage_ = next;
        builds_ += stage_ == "building" ? 1 : 0;
        return stage_limit_s(stage_, run_limit_s, device_.type == "cpu",
                             std::max(usual_compile_s, compile_s_[config]),
                             request_.build_timeout_s);
    };
    try {
        auto result = process_->call(request, enter, stop_);
        leave();
        return result;
    } catch (const WorkerLost&) {
        leave();
        process_.reset();
        throw;
    }
}

}  // namespace ktune::tuning
