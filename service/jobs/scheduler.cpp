#include "service/jobs/scheduler.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <nlohmann/json.hpp>

#include "db/jobs.hpp"
#include "service/jobs/job_run.hpp"
#include "service/jobs/miss.hpp"
#include "service/jobs/sizes/range_run.hpp"

namespace ktune::service {
namespace {

constexpr double longest_back_off_s = 60;

Json cancellation(const Job& job) {
    return describe_error(Error(job.title() + " was cancelled; its Trials are kept", "cancelled"));
}

std::chrono::steady_clock::time_point in_seconds(double time_s) {
    return std::chrono::steady_clock::now() +
           std::chrono::milliseconds(std::llround(time_s * 1000));
}

}  // namespace

Scheduler::Scheduler(Context& context, Scanner& scanner)
    : context_(context), scanner_(scanner), idle_watch_(context) {
    std::vector<JobPointer> jobs;
    for (const auto& record : context_.store.with_database(stored_jobs)) {
        try {
            jobs.push_back(std::make_shared<Job>(Json::parse(record)));
        } catch (const Json::exception& error) {
            context_.log.warning(fmt::format("a damaged Job in {} is left out: {}",
                                             context_.home.database().string(), error.what()));
        }
    }
    const std::scoped_lock lock(mutex_);
    for (const auto& job : jobs) {
        queue_.restore(job);
        if (job->ended()) continue;
        context_.log.info("resuming " + job->title());
        wake(*job);
    }
}

Scheduler::~Scheduler() {
    {
        const std::scoped_lock lock(mutex_);
        for (auto& [slot, lane] : lanes_) {
            lane.thread.request_stop();
            lane.stop.request_stop();
        }
    }
    for (auto& [slot, lane] : lanes_) lane.thread.join();
}

JobPointer Scheduler::submit(JobOrder order) {
    std::unique_lock lock(mutex_);
    auto job = queue_.add(std::move(order), context_.settings()->max_queued_jobs);
    held_.insert(job->number);
    lock.unlock();
    try {
        save(*job);
    } catch (const std::exception& error) {
        job->end(Job::State::failed, describe_error(error));
        job->tell_watchers();
    }
    lock.lock();
    held_.erase(job->number);
    queue_.trim();
    wake(*job);
    return job;
}

void Scheduler::note_lookup(const Target& target, const Answer& answer, bool may_queue) {
    idle_watch_.note_lookup();
    if (!may_queue || !answer.miss) return;
    const auto settings = context_.settings();
    if (!settings->tune_on_miss || !may_tune_on_miss(target)) return;
    const auto bucket = miss_bucket(target, answer);
    const std::scoped_lock lock(mutex_);
    const auto [added, displaced] = queue_.add_miss(bucket, settings->max_background_jobs,
                                                    [&] { return miss_order(target, *settings); });
    if (displaced) unsaved_.push_back(displaced);
    if (added) wake(*added);
}

void Scheduler::forget_misses() {
    const std::scoped_lock lock(mutex_);
    queue_.forget_buckets();
}

void Scheduler::cancel(const JobPointer& job) {
    std::unique_lock lock(mutex_);
    for (auto& [slot, lane] : lanes_) {
        if (lane.job != job) continue;
        lane.cancelled = true;
        lane.stop.request_stop();
        return;
    }
    if (job->ended() || !held_.insert(job->number).second) return;
    lock.unlock();
    end(*job, Job::State::cancelled, cancellation(*job));
    lock.lock();
    held_.erase(job->number);
}

void Scheduler::set_paused(bool paused) {
    const std::scoped_lock lock(mutex_);
    paused_ = paused;
    for (auto& [slot, lane] : lanes_) {
        if (paused && lane.job && lane.job->order.background) lane.stop.request_stop();
        lane.background_from = {};
    }
    ++changes_;
    changed_.notify_all();
}

bool Scheduler::paused() const {
    const std::scoped_lock lock(mutex_);
    return paused_;
}

JobPointer Scheduler::find(std::int64_t number) const {
    const std::scoped_lock lock(mutex_);
    return queue_.find(number);
}

std::vector<JobPointer> Scheduler::jobs() const {
    const std::scoped_lock lock(mutex_);
    return queue_.all();
}

void Scheduler::wake(const Job& job) {
    const auto slot = slot_of(job.order);
    auto& lane = lanes_[slot];
    if (!lane.thread.joinable()) {
        lane.slot = slot;
        lane.thread =
            std::jthread([this, &lane](const std::stop_token& stop) { serve(lane, stop); });
    }
    if (!job.order.background && lane.job && lane.job->order.background) lane.stop.request_stop();
    ++changes_;
    changed_.notify_all();
}

JobPointer Scheduler::next(const Lane& lane, bool with_background) const {
    return queue_.next(lane.slot, with_background, [&](const Job& job) {
        // Identical cards share results, so two of them must not tune one Problem at once.
        return held_.contains(job.number) || std::ranges::any_of(lanes_, [&](const auto& other) {
                   const auto& rival = other.second.job;
                   return rival && same_model(rival->order.device, job.order.device) &&
                          rival->order.kernel == job.order.kernel &&
                          rival->order.problem == job.order.problem;
               });
    });
}

void Scheduler::serve(Lane& lane, const std::stop_token& stop) {
    scanner_.wait_for_first(stop);
    Workers workers;
    Clock::time_point release_at;
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
        const auto job = next(lane, !paused_ && Clock::now() >= lane.background_from);
        if (!unsaved_.empty()) {
            save_displaced(lock);
        } else if (!job && workers.tuner && Clock::now() >= release_at) {
            lock.unlock();
            workers.tuner.reset();
            malloc_trim(0);
            lock.lock();
        } else if (!job) {
            auto until = Clock::time_point::max();
            if (workers.tuner) until = release_at;
            if (!paused_ && next(lane, true)) until = std::min(until, lane.background_from);
            changed_.wait_until(lock, stop, until,
                                [this, seen = changes_] { return changes_ != seen; });
        } else {
            lane.job = job;
            lane.stop = {};
            lane.cancelled = false;
            const auto interrupt = lane.stop;
            lock.unlock();
            const bool had_device = attempt(job, interrupt, workers);
            lock.lock();
            if (lane.cancelled && !job->ended()) {
                lock.unlock();
                end(*job, Job::State::cancelled, cancellation(*job));
                lock.lock();
            }
            lane.job = nullptr;
            lane.back_off_s =
                had_device ? 0 : std::clamp(2 * lane.back_off_s, 0.5, longest_back_off_s);
            lane.background_from = in_seconds(lane.back_off_s);
            // Workers that wait for a user's next Job save it their start, but they hold memory.
            release_at = in_seconds(job->order.background ? 0 : context_.settings()->worker_idle_s);
            queue_.trim();
            ++changes_;
            changed_.notify_all();
        }
    }
    save_displaced(lock);
    lock.unlock();
}

void Scheduler::save_displaced(std::unique_lock<std::mutex>& lock) {
    const auto jobs = std::exchange(unsaved_, {});
    lock.unlock();
    for (const auto& job : jobs) save_ended(*job);
    lock.lock();
}

bool Scheduler::attempt(const JobPointer& job, const std::stop_source& stop, Workers& workers) {
    constexpr const char* device_busy = "waiting for the device to be idle";
    try {
        context_.store.wake_builtin(job->order.spec, job->order.device, job->order.problem);
        const auto target = target_of(context_.store, job->order);
        const auto& device = *target.limits();
        if (job->order.background) {
            if (!target.answer(context_.store).miss) {
                end(*job, Job::State::cancelled,
                    describe_error(Error("another Job has made it needless", "cancelled")));
                return true;
            }
            if (!idle_watch_.is_idle(device, job->order.twin, 0, stop.get_token())) {
                job->wait(device_busy);
                return stop.stop_requested();
            }
        }
        if (!workers.tuner || workers.device != device) {
            workers.tuner.emplace(context_.worker_setup(job->order.twin), device);
            workers.device = device;
        }
        const auto started_us = job->start(context_.store.next_date_us(target.key()));
        save(*job);
        context_.log.info(fmt::format("{} runs on {}", job->title(), device.identity.name));
        std::optional<Json> result;
        bool gave_way = false;
        if (job->order.range) {
            result = RangeRun(context_, idle_watch_, *job, target, stop).run(*workers.tuner);
        } else {
            JobRun run(context_, idle_watch_, *job, job->order, target, stop);
            result = run.run(*workers.tuner, started_us);
            gave_way = run.gave_way();
        }
        if (result) {
            end(*job, Job::State::done, *result);
            return true;
        }
        job->wait(gave_way ? device_busy : "interrupted");
        save(*job);
        return !gave_way;
    } catch (const std::exception& error) {
        end(*job, Job::State::failed, describe_error(error));
        return true;
    }
}

void Scheduler::end(Job& job, Job::State state, const Json& outcome) {
    job.end(state, outcome);
    if (state == Job::State::done && job.order.range) {
        context_.log.info(
            fmt::format("{} tuned {} Problems", job.title(), outcome.at("answers").size()));
    } else if (state == Job::State::done) {
        context_.log.info(fmt::format("{} chose {} at {:.4g} us", job.title(),
                                      to_text(outcome.at("config").get<Config>()),
                                      outcome.at("time_us").get<double>()));
    } else if (state == Job::State::failed) {
        context_.log.warning(
            fmt::format("{} failed: {}", job.title(), outcome.value("message", "")));
    } else {
        context_.log.info(job.title() + " was cancelled");
    }
    save_ended(job);
    job.tell_watchers();
}

void Scheduler::save_ended(const Job& job) {
    try {
        save(job);
    } catch (const std::exception& error) {
        context_.log.warning(error.what());
    }
}

void Scheduler::save(const Job& job) {
    context_.store.with_database([&](Sqlite& database) {
        store_job(database, job.number, job.ended(), to_line(job.record()));
    });
}

}  // namespace ktune::service
