#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "service/jobs/job.hpp"

namespace ktune::service {

using JobPointer = std::shared_ptr<Job>;

/// One device, of perhaps several identical ones. Its identity has no driver, which may change. A
/// card that tells its address is known by that, so that its rows share one.
using DeviceSlot = std::pair<DeviceIdentity, std::size_t>;

[[nodiscard]] DeviceSlot slot_of(const JobOrder& order);

/// The Jobs, and which goes next: users' in the order they came, then background ones, the most
/// asked for first. The Scheduler's lock guards it.
class Queue {
public:
    void restore(JobPointer job);

    /// Throws InputError (`limit`) when `most` of the users' Jobs are waiting.
    JobPointer add(JobOrder order, std::int64_t most);

    struct Miss {
        JobPointer added;
        JobPointer displaced;  ///< It has ended.
    };

    /// Counts a miss. Adds a Job if the bucket has never had one, `order` gives one, and fewer than
    /// `most` background Jobs wait or one of them was asked for less often.
    Miss add_miss(const std::string& bucket, std::int64_t most,
                  const std::function<std::optional<JobOrder>()>& order);

    /// Lets buckets that have had a Job have another.
    void forget_buckets();

    /// Null if none. `taken` tells which Jobs must be passed over.
    [[nodiscard]] JobPointer next(const DeviceSlot& slot, bool with_background,
                                  const std::function<bool(const Job&)>& taken) const;

    /// Throws InputError (`unknown_job`).
    [[nodiscard]] JobPointer find(std::int64_t number) const;
    [[nodiscard]] std::vector<JobPointer> all() const;

    void remove(std::int64_t number) { jobs_.erase(number); }

    /// Forgets the oldest of the ended Jobs.
    void trim();

private:
    struct Bucket {
        std::int64_t asks = 0;
        bool had_job = false;
    };
    struct Entry {
        JobPointer job;
        std::string bucket;
    };

    [[nodiscard]] std::int64_t asks(const Entry& entry) const;
    [[nodiscard]] bool make_room(std::int64_t asked, std::int64_t most, JobPointer& displaced);

    std::map<std::int64_t, Entry> jobs_;
    std::map<std::string, Bucket> buckets_;
    std::int64_t last_number_ = 0;
};

}  // namespace ktune::service
