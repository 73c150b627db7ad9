#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/answers/answer.hpp"
#include "service/answers/catalog.hpp"
#include "service/answers/log_sizes.hpp"
#include "tuner/plan/device_list.hpp"

namespace ktune::service {

/// Every StoredProblem, in memory, and the rule that picks an Answer from them. Its lock is never
/// held across a use of the disk.
class Answers {
public:
    /// Adds or replaces a StoredProblem. Returns whether that may change an Answer.
    bool put(StoredProblem stored);

    /// The best stored Answer whose Config the kernel's Domain allows for this Problem, or else the
    /// default. Throws InputError where the Domain allows nothing.
    [[nodiscard]] Answer answer(const KnownKernel& kernel, const DeviceIdentity& identity,
                                const Device* limits, const Problem& problem,
                                const Checkpoint& checkpoint = no_hurry) const;

    /// What `answer` gives, if that is `pinned`, `tuned` or `stale`.
    [[nodiscard]] std::optional<Answer> exact(const KnownKernel& kernel,
                                              const DeviceIdentity& identity, const Device* limits,
                                              const Problem& problem) const;

    /// The stored text of each Problem of a kernel, or of the `only` one, which lasts as long as
    /// this object. A device that is here stands under today's driver, and with `old_drivers` under
    /// each stored one too.
    [[nodiscard]] std::map<DeviceIdentity, std::vector<const std::string*>> problems(
        const KnownKernel& kernel, const DeviceList& devices, bool old_drivers,
        const std::optional<std::string>& only = {}) const;

    /// The devices that a kernel has results on.
    [[nodiscard]] std::vector<DeviceIdentity> devices(const KnownKernel& kernel) const;

    /// The Problem of a kernel's results on a device, if there is just one.
    [[nodiscard]] std::optional<Problem> only_problem(const KnownKernel& kernel,
                                                      const DeviceIdentity& identity) const;

private:
    struct Entry {
        std::optional<Winner> winner;
        std::optional<std::string> pin;
        /// The DeviceResults's `round` in which each was last found to be allowed at its own
        /// Problem.
        mutable std::uint64_t winner_round = 0;
        mutable std::uint64_t pin_round = 0;
    };
    using Entries = std::unordered_map<std::string, Entry>;

    struct Placed {
        LogSizes place;
        const Entries::value_type* entry;
    };

    /// One kernel's results on one device, by Problem.
    struct DeviceResults {
        DeviceIdentity device;
        Entries entries;
        /// By choices and level. Entries are placed when a look-up first needs a neighbour.
        mutable std::map<std::string, std::multimap<double, Placed>> placed;
        mutable std::deque<const Entries::value_type*> unplaced;

        /// What the last look-up's Domain came from. A new round starts when either changes.
        mutable std::string spec;
        mutable std::optional<Device> limits;
        mutable std::uint64_t round = 1;

        void place_some(const KnownKernel& kernel) const;
        void judge_by(const KnownKernel& kernel, const Device* device) const;
    };

    using Allowed = std::function<bool(const std::string& config)>;

    [[nodiscard]] const std::list<DeviceResults>& results_of(const KnownKernel& kernel) const;

    /// Good until the next call. Many Problems share a winner, so few are ever parsed.
    [[nodiscard]] const Config& parsed(const std::string& config) const;

    /// The results on that model of device, those of its own driver first.
    [[nodiscard]] std::vector<const DeviceResults*> of_model(const KnownKernel& kernel,
                                                             const DeviceIdentity& identity,
                                                             const Device* limits) const;
    [[nodiscard]] Allowed allowed_at(const KnownKernel& kernel, const Problem& problem,
                                     const Device* limits) const;

    /// Each fills in `answer` and returns true, if it finds one.
    static bool find_exact(const std::vector<const DeviceResults*>& all,
                           const DeviceIdentity& identity, const Allowed& allowed, Answer& answer);
    static bool find_nearest(const DeviceResults& results, const LogSizes& asked,
                             const Allowed& allowed, Answer& answer);

    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::list<DeviceResults>> by_kernel_;
    mutable std::unordered_map<std::string, Config> parsed_;
    const std::list<DeviceResults> no_results_{};
};

}  // namespace ktune::service
