#pragma once

#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/answers/rule.hpp"
#include "tuner/plan/device_list.hpp"

namespace ktune::service {

enum class Pins { count, ignore };

/// All that is stored about what may be served, in memory, and the one way to ask for an Answer.
/// Its lock is never held across a use of the disk.
class Answers {
public:
    /// Adds or replaces a StoredProblem, and adds Trials to it. `study` is the version that it
    /// names. Returns whether that may change an Answer.
    bool put(StoredProblem stored, const KernelPointer& study = {},
             const std::vector<TrialSummary>& trials = {});

    /// Returns nothing if the Trial changes no Answer, and else the Problems where it may change
    /// what `exact` gives.
    std::optional<std::vector<std::string>> add_trial(const ResultKey& key,
                                                      const TrialSummary& trial);

    /// Adds or replaces a model, or with an empty one removes the last. Returns whether that is a
    /// change.
    bool put(const StoredSizeModel& stored);

    /// The best stored Answer whose Config the kernel's Domain allows for this Problem, or else the
    /// default. Throws InputError where the Domain allows nothing.
    [[nodiscard]] Answer answer(const KnownKernel& kernel, const DeviceIdentity& identity,
                                const Device* limits, const Problem& problem,
                                const Checkpoint& checkpoint = no_hurry) const;

    /// What `answer` gives, if that is pinned or was measured at this very Problem.
    [[nodiscard]] std::optional<Answer> exact(const KnownKernel& kernel,
                                              const DeviceIdentity& identity, const Device* limits,
                                              const Problem& problem,
                                              Pins pins = Pins::count) const;

    /// The winner of the closest Problem, even if it was not checked for this one.
    [[nodiscard]] std::optional<Config> closest_winner(const KnownKernel& kernel,
                                                       const DeviceIdentity& identity,
                                                       const Device* limits,
                                                       const Problem& problem) const;

    /// The Configs that a learned model expects to be fastest, checked for such sizes or not.
    [[nodiscard]] std::vector<Config> likely_winners(const KnownKernel& kernel,
                                                     const DeviceIdentity& identity,
                                                     const Device* limits, const Problem& problem,
                                                     std::size_t count) const;

    /// Whether a Trial stored for this device and Problem, which `judge` judged, still counts. With
    /// none, it is one that release 0.1.0 checked against its default.
    [[nodiscard]] bool judge_stands(const KnownKernel& kernel, const DeviceIdentity& identity,
                                    const Device* limits, const Problem& problem,
                                    const std::optional<Config>& judge) const;

    /// The stored text of each Problem of a kernel, or of the `only` one, which lasts as long as
    /// this object. A device that is here stands under today's driver, and with `old_drivers` under
    /// each stored one too.
    [[nodiscard]] std::map<DeviceIdentity, std::vector<const std::string*>> problems(
        const KnownKernel& kernel, const DeviceList& devices, bool old_drivers,
        const std::optional<std::string>& only = {}) const;

    /// Whether the Problem, as it is stored, has a pin for any version and device.
    [[nodiscard]] bool has_pin(const std::string& kernel, const std::string& problem) const;

    /// The devices that a kernel has results on.
    [[nodiscard]] std::vector<DeviceIdentity> devices(const KnownKernel& kernel) const;

    /// The Problem of a kernel's results on a device, if there is just one.
    [[nodiscard]] std::optional<Problem> only_problem(const KnownKernel& kernel,
                                                      const DeviceIdentity& identity) const;

private:
    /// A pin's kernel hash and device.
    using PinPlace = std::pair<std::string, DeviceIdentity>;

    [[nodiscard]] const std::list<DeviceResults>& results_of(const std::string& name,
                                                             const std::string& hash) const;
    [[nodiscard]] const std::list<DeviceResults>& results_of(const KnownKernel& kernel) const;
    DeviceResults& results_for(const std::string& name, const std::string& hash,
                               const DeviceIdentity& device, const std::string& origin = {});
    [[nodiscard]] AnswerRule rule_for(const KnownKernel& kernel, const DeviceIdentity& identity,
                                      const Device* limits, const Problem& problem) const;
    bool find_exact(AnswerRule& rule, const KnownKernel& kernel, const DeviceIdentity& identity,
                    Pins pins) const;

    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::list<DeviceResults>> by_kernel_;
    /// By the kernel's name and the Problem.
    std::map<std::pair<std::string, std::string>, std::set<PinPlace>> pins_;
    mutable ParsedConfigs parsed_;
    const std::list<DeviceResults> no_results_{};
};

}  // namespace ktune::service
