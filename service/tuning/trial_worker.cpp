#include "service/tuning/trial_worker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "service/worker/messages.hpp"

namespace ktune::tuning {
namespace {

constexpr double default_run_limit_s = 60;

/// Once there is a best time, a run may take this many times as long, or the least limit.
constexpr double slowest_run_ratio = 100;
constexpr double least_run_limit_s = 3;

/// A plain reference may be much slower than any Config.
constexpr double reference_limit_ratio = 5;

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

void TrialWorker::open() {
    if (process_) return;
    process_ = std::make_unique<WorkerProcess>(setup_.program, setup_.cache,
                                               WorkerOptions{.low_priority = request_.background});
    prepared_ = false;
    try {
        call({{"method", "open"}, {"device", device_}, {"twin", setup_.twin}}, 0);
    } catch (const Error& error) {
        process_.reset();
        throw Error(fmt::format("cannot use {}: {}", device_.identity.name, error.what()),
                    error.kind());
    }
}

void TrialWorker::prepare(const Problem& problem, const Config& default_config) {
    problem_ = problem;
    default_config_ = default_config;
    prepared_ = false;
    ready();
}

void TrialWorker::ready() {
    // A worker that was up may have died since, through no fault of this Spec.
    bool may_retry = process_ != nullptr;
    while (!process_ || !prepared_) {
        open();
        try {
            const worker::Prepared prepared =
                call({{"method", "prepare"},
                      {"files", request_.spec->files},
                      {"problem", problem_},
                      {"inputs", request_.inputs},
                      {"default", default_config_}},
                     reference_limit_ratio * request_.timeout_s.value_or(default_run_limit_s));
            checked_against_ = prepared.checked_against;
            fixed_data_ = prepared.fixed_data;
            prepared_ = true;
            used_ = false;
        } catch (const WorkerLost& lost) {
            if (lost.status == Status::crashed && std::exchange(may_retry, false)) continue;
            throw Error(fmt::format("the set-up or the reference of {} failed: {}",
                                    request_.spec->name, lost.what()),
                        "reference_failed");
        } catch (const Error&) {
            process_.reset();
            throw;
        }
    }
}

ReportedTrial TrialWorker::trial(const Config& config, double best_us) {
    return measure("trial", config, best_us);
}

Trial TrialWorker::check(const Config& config) {
    return measure("check", config, 0).trial;
}

Trial TrialWorker::time(const Config& config) {
    return measure("time", config, 0).trial;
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
    while (true) {
        ready();
        const bool shared = std::exchange(used_, true);
        try {
            const worker::Outcome outcome =
                call({{"method", method}, {"config", config}, {"best_us", best_us}}, run_limit_s);
            if (outcome.tainted) process_.reset();
            return {{.config = config,
                     .status = parse_status(outcome.status),
                     .time_us = outcome.time_us,
                     .repeats = outcome.repeats,
                     .evidence = outcome.evidence},
                    outcome.output_digest};
        } catch (const WorkerLost& lost) {
            // An earlier Config may have done the damage, so a crash counts in a fresh worker only.
            if (lost.status == Status::crashed && shared) continue;
            return {{.config = config, .status = lost.status, .evidence = lost.what()}, {}};
        }
    }
}

Json TrialWorker::call(const Json& request, double run_limit_s) {
    std::string stage;
    auto entered = Clock::now();
    const auto enter = [&](const std::string& next) {
        const double took_s = seconds_since(std::exchange(entered, Clock::now()));
        account_of(spent, stage) += took_s;
        if (stage == "building" || stage == "warming") {
            longest_compile_s_ = std::max(longest_compile_s_, took_s);
        }
        stage = next;
        return stage_limit_s(stage, run_limit_s, device_.type == "cpu", longest_compile_s_);
    };
    try {
        auto result = process_->call(request, enter, stop_);
        enter("");
        return result;
    } catch (const WorkerLost&) {
        account_of(spent, stage) += seconds_since(entered);
        process_.reset();
        throw;
    }
}

}  // namespace ktune::tuning
