#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/answers/device_results.hpp"

namespace ktune::service {

/// What the stored Trials of one model of device say about Configs at one Problem. It holds
/// references to all that it is given, and is used under the lock of their owner.
class Verdicts {
public:
    /// `alike` are the results under each driver.
    Verdicts(const KnownKernel& kernel, const DeviceIdentity& identity, const Device* limits,
             const Problem& problem, const std::string& problem_text,
             const std::vector<const DeviceResults*>& alike);

    /// Whether what `judge` decided at that entry still holds: it is the default Config there, or
    /// the default has agreed with it.
    [[nodiscard]] bool judge_stands(const DeviceResults& results, const ProblemEntry& entry,
                                    const std::string& judge) const;

    /// The same for what release 0.1.0 checked against its default, which it did not name. That
    /// was another Config if today's default disagreed with it.
    [[nodiscard]] bool unnamed_judge_stands(const DeviceResults& results,
                                            const ProblemEntry& entry) const;

    /// Whether the entry has a race, and what that rested on still holds.
    [[nodiscard]] bool race_stands(const DeviceResults& results, const ProblemEntry& entry) const;

    /// The Config's failure at that very entry, or null.
    [[nodiscard]] const Failure* failure_at(const DeviceResults& results, const ProblemEntry& entry,
                                            const std::string& config) const;

    /// A failure that keeps the Config from sizes where it has not passed, or null. Checks older
    /// than `least_checks` are not heeded.
    [[nodiscard]] const Failure* ban(const std::string& config, int least_checks) const;

    /// Why the Config should not be served for the Problem, or null.
    [[nodiscard]] const Failure* objection(const std::string& config,
                                           int least_checks = checks_version) const;

private:
    [[nodiscard]] const std::string& default_at(const DeviceResults& results,
                                                const ProblemEntry& entry) const;
    [[nodiscard]] bool has_same_choices(const ProblemEntry& entry) const;

    const KnownKernel& kernel_;
    const DeviceIdentity& identity_;
    const Device* limits_;
    const Problem& problem_;
    const std::string& problem_text_;
    const std::vector<const DeviceResults*>& alike_;
    mutable std::optional<std::string> choices_;
};

}  // namespace ktune::service
