#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "service/answers/target.hpp"
#include "service/jobs/idle_watch.hpp"
#include "service/jobs/queue.hpp"
#include "service/jobs/scanner.hpp"
#include "service/store/store.hpp"

namespace ktune::service {

/// Runs the Queue: one Job at a time on each device, in a thread for that device. A user's Job
/// interrupts a background one, which carries on later.
class Scheduler {
public:
    /// Resumes the stored Jobs that had not ended.
    Scheduler(Context& context, Scanner& scanner);

    /// Interrupts the running Jobs, which stay stored for the next start.
    ~Scheduler();

    /// Stores a user's Job, and queues it.
    JobPointer submit(JobOrder order);

    /// Hears of every look-up, and queues a background Job for a miss. It never waits for the disk.
    void note_lookup(const Target& target, const Answer& answer, bool may_queue);

    /// Lets misses that have had their Job have another.
    void forget_misses();

    /// A running Job ends a moment later.
    void cancel(const JobPointer& job);

    void set_paused(bool paused);
    [[nodiscard]] bool paused() const;

    [[nodiscard]] JobPointer find(std::int64_t number) const;
    [[nodiscard]] std::vector<JobPointer> jobs() const;

private:
    using Clock = std::chrono::steady_clock;

    struct Lane {
        DeviceSlot slot;
        JobPointer job;  ///< The one in hand.
        std::stop_source stop;
        bool cancelled = false;
        Clock::time_point background_from;  ///< Before this, background Jobs are not tried.
        double back_off_s = 0;
        std::jthread thread;
    };

    /// The workers of one lane, and the device that they were started for.
    struct Workers {
        std::optional<Tuner> tuner;
        Device device;
    };

    void wake(const Job& job);
    [[nodiscard]] JobPointer next(const Lane& lane, bool with_background) const;
    void serve(Lane& lane, const std::stop_token& stop);

    /// Returns false if the Job could not have the device to itself.
    bool attempt(const JobPointer& job, const std::stop_source& stop, Workers& workers);
    void end(Job& job, Job::State state, const Json& outcome);
    void save(const Job& job);
    void save_ended(const Job& job);
    void save_displaced(std::unique_lock<std::mutex>& lock);

    Context& context_;
    Scanner& scanner_;
    IdleWatch idle_watch_;
    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::int64_t changes_ = 0;
    bool paused_ = false;
    Queue queue_;
    std::set<std::int64_t> held_;      ///< Jobs that are being stored, which no lane may take yet.
    std::vector<JobPointer> unsaved_;  ///< Displaced by a look-up, which cannot wait for the disk.
    std::map<DeviceSlot, Lane> lanes_;
};

}  // namespace ktune::service
