#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "db/kernels.hpp"
#include "db/problems.hpp"
#include "db/trials.hpp"
#include "service/answers/knowledge.hpp"
#include "service/home/log.hpp"
#include "service/home/retry.hpp"
#include "service/protocol/location.hpp"
#include "service/store/builtin_catalog.hpp"
#include "service/store/facts_file.hpp"
#include "service/store/generation_counter.hpp"
#include "service/store/snapshot.hpp"

namespace ktune::service {

/// The database, and all that mirrors it: the Catalog, the Answers and the devices in memory, the
/// snapshot with its facts, and the generation counter. Reading the mirrors never waits; the rest
/// takes turns.
class Store : public Knowledge {
public:
    Store(Home home, Log& log);

    [[nodiscard]] GenerationCounter& generation() { return generation_; }

    /// Microseconds since the Unix epoch, and later at each call.
    [[nodiscard]] std::int64_t now_us();

    /// A date after all that is stored for the key, even if a clock was set back or another host's
    /// is fast.
    [[nodiscard]] std::int64_t next_date_us(const ResultKey& key);

    /// Gives `use` the database, for what changes no Answer.
    template <class Use>
    auto with_database(const Use& use) {
        const std::scoped_lock lock(mutex_);
        return use(database_);
    }

    /// Runs `change` in one transaction, and then serves the rows that it returns.
    void change_rows(const std::function<std::vector<ProblemRow>(Sqlite&)>& change);

    /// Runs `change` in one transaction, and then reads every kernel, device and Answer again.
    void change_all(const std::function<void(Sqlite&)>& change);

    /// With `takes_name`, or as the first of its name, it becomes the version that its name means.
    void add_kernel(const KernelPointer& kernel, bool takes_name);

    /// Ends the dormancy of the released built-in with that id, if it is one, by giving it a row.
    void wake_builtin(const std::string& id, const DeviceIdentity& device, const Problem& problem);

    /// Takes in a scan. `visible` is called as soon as look-ups see it, before the disk is used.
    void set_devices(std::vector<Device> present, std::string failure,
                     const std::function<void()>& visible);

    /// These date what they store, and mark it with the version of the checks.
    void add_trial(const ResultKey& key, Trial trial);
    void add_race(const ResultKey& key, Race race);

    /// The part of `add_race` that belongs in a `change_rows`.
    ProblemRow write_race(Sqlite& database, const ResultKey& key, Race race);

    /// Stores and serves a model, or with an empty one removes the last.
    void set_size_model(const StoredSizeModel& stored);

    /// Records on the disk that a Config is about to run, or with null that none is.
    void set_launch(const ResultKey& key, const Config* config);

private:
    void load();
    std::shared_ptr<Answers> read_answers(const Catalog& catalog, const DeviceList& devices);
    void recall_trials(const ResultKey& key, const Config& config);
    std::int64_t take_date_us(const ResultKey& key);
    void announce(const SnapshotFile::Changes& changes = {});
    /// Returns whether it succeeded.
    bool write_snapshot(const SnapshotFile::Changes& changes);
    void add_all_facts(FactWriter& facts);

    Home home_;
    Log& log_;
    std::string boot_;
    GenerationCounter generation_;
    std::mutex mutex_;
    Sqlite database_;
    const Catalog builtins_ = builtin_catalog();
    FactsFile facts_;
    SnapshotFile snapshot_;
    std::atomic<std::int64_t> last_date_us_ = 0;
    /// The newest date of the keys in use, by hash and Problem, which the database is slow to find.
    std::map<std::pair<std::string, Problem>, std::int64_t> key_dates_us_;
    bool snapshot_fails_ = false;
    Retry snapshot_retry_{[this] {
        const std::scoped_lock lock(mutex_);
        return snapshot_.written() || write_snapshot({});
    }};
};

}  // namespace ktune::service
