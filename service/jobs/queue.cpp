#include "service/jobs/queue.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/jobs.hpp"

namespace ktune::service {
namespace {

constexpr std::size_t most_buckets = 8192;

}  // namespace

DeviceSlot slot_of(const JobOrder& order) {
    if (!order.card.empty()) return {{.name = order.card}, 0};
    return {model_of(order.device), order.twin};
}

void Queue::restore(JobPointer job) {
    const auto number = job->number;
    last_number_ = std::max(last_number_, number);
    jobs_[number] = {std::move(job)};
}

JobPointer Queue::add(JobOrder order, std::int64_t most) {
    const auto waiting = std::ranges::count_if(jobs_, [](const auto& entry) {
        return !entry.second.job->order.background && !entry.second.job->ended();
    });
    if (waiting >= most) {
        throw InputError(fmt::format("{} Jobs are waiting, which is the limit (max_queued_jobs); "
                                     "let some end, or cancel them",
                                     waiting),
                         "limit");
    }
    auto job = std::make_shared<Job>(++last_number_, std::move(order));
    jobs_[job->number] = {job};
    return job;
}

Queue::Miss Queue::add_miss(const std::string& bucket, std::int64_t most,
                            const std::function<std::optional<JobOrder>()>& order) {
    if (buckets_.size() >= most_buckets) forget_buckets();
    auto& counted = buckets_[bucket];
    ++counted.asks;
    if (counted.had_job) return {};
    auto wanted = order();
    JobPointer displaced;
    if (!wanted || !make_room(counted.asks, most, displaced)) return {};
    counted.had_job = true;
    auto job = std::make_shared<Job>(++last_number_, std::move(*wanted));
    jobs_[job->number] = {job, bucket};
    return {job, displaced};
}

bool Queue::make_room(std::int64_t asked, std::int64_t most, JobPointer& displaced) {
    std::int64_t waiting = 0;
    const Entry* least = nullptr;
    for (const auto& [number, entry] : jobs_) {
        if (!entry.job->order.background || entry.job->state() != Job::State::queued) continue;
        ++waiting;
        if (!entry.bucket.empty() && (least == nullptr || asks(entry) <= asks(*least)))
            least = &entry;
    }
    if (waiting < most) return true;
    if (least == nullptr || asks(*least) >= asked) return false;
    displaced = least->job;
    buckets_[least->bucket].had_job = false;
    displaced->end(Job::State::cancelled,
                   describe_error(Error("a Problem that is asked for more often took its place",
                                        "cancelled")));
    displaced->tell_watchers();
    trim();
    return true;
}

void Queue::forget_buckets() {
    std::map<std::string, Bucket> waiting;
    for (const auto& [number, entry] : jobs_) {
        if (!entry.bucket.empty() && !entry.job->ended())
            waiting[entry.bucket] = buckets_[entry.bucket];
    }
    buckets_ = std::move(waiting);
}

std::int64_t Queue::asks(const Entry& entry) const {
    const auto found = buckets_.find(entry.bucket);
    return found == buckets_.end() ? 1 : found->second.asks;
}

JobPointer Queue::next(const DeviceSlot& slot, bool with_background,
                       const std::function<bool(const Job&)>& taken) const {
    const Entry* most_asked = nullptr;
    for (const auto& [number, entry] : jobs_) {
        const auto& job = *entry.job;
        if (job.state() != Job::State::queued || slot_of(job.order) != slot || taken(job)) continue;
        if (!job.order.background) return entry.job;
        if (most_asked == nullptr || asks(entry) > asks(*most_asked)) most_asked = &entry;
    }
    return with_background && most_asked != nullptr ? most_asked->job : nullptr;
}

JobPointer Queue::find(std::int64_t number) const {
    const auto found = jobs_.find(number);
    if (found == jobs_.end()) {
        throw InputError(fmt::format("unknown job {}; `ktune jobs` lists them", number),
                         "unknown_job");
    }
    return found->second.job;
}

std::vector<JobPointer> Queue::all() const {
    std::vector<JobPointer> jobs;
    jobs.reserve(jobs_.size());
    for (const auto& [number, entry] : jobs_) jobs.push_back(entry.job);
    return jobs;
}

void Queue::trim() {
    const auto is_ended = [](const auto& entry) { return entry.second.job->ended(); };
    auto surplus = std::ranges::count_if(jobs_, is_ended) - static_cast<std::int64_t>(kept_jobs);
    std::erase_if(jobs_, [&](const auto& entry) { return is_ended(entry) && surplus-- > 0; });
}

}  // namespace ktune::service
