#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "db/records/results.hpp"
#include "service/answers/catalog.hpp"
#include "service/answers/learned_sizes.hpp"
#include "service/answers/log_sizes.hpp"

namespace ktune::service {

/// What is stored for one kernel, device and Problem, with what look-ups have worked out from it.
struct ProblemResults {
    struct RunnerUp {
        std::string config;
        double time_us = 0;
    };

    std::optional<Winner> winner;
    std::optional<std::string> pin;
    KernelPointer study;  ///< Its values and constraints hold for this Problem.

    /// Read from the winner's text when they are first needed.
    [[nodiscard]] const std::vector<RunnerUp>& runners_up() const;
    [[nodiscard]] const SizeRange& range() const;

    /// What few entries ever need, and which therefore takes no room in the others.
    struct Derived {
        std::optional<std::vector<RunnerUp>> runners_up;
        std::optional<SizeRange> range;
        std::optional<std::string> choices;
        std::string default_config;  ///< Empty if it is not known.
    };
    [[nodiscard]] Derived& derived() const;

    /// Each holds for one `round` of the DeviceResults.
    struct Remembered {
        std::uint64_t round = 0;
        std::optional<bool> winner_allowed;
        std::optional<bool> pin_allowed;
        bool has_default = false;
    };
    mutable Remembered remembered;
    mutable std::unique_ptr<Derived> derived_if_any;
};

/// A Problem's text with its results. Its address never changes.
using ProblemEntry = std::pair<const std::string, ProblemResults>;

/// A Trial that was not `ok`.
struct Failure {
    const ProblemEntry* at = nullptr;
    Status status = Status::wrong;
    bool inferred = false;
    int checks = 0;
    const std::string* judge = nullptr;
};

/// One kernel's results on one device under one driver: its races and pins, and whether the Trials
/// that bear on them passed. It has no lock of its own.
class DeviceResults {
public:
    struct Placed {
        LogSizes place;
        const ProblemEntry* entry;
    };
    using Levels = std::multimap<double, Placed>;

    DeviceResults(DeviceIdentity identity, std::string origin)
        : device(std::move(identity)), origin(std::move(origin)) {}
    DeviceResults(const DeviceResults&) = delete;
    DeviceResults& operator=(const DeviceResults&) = delete;

    const DeviceIdentity device;
    const std::string origin;  ///< That of its StoredProblems.

    /// Whether they were measured with this very code and driver.
    [[nodiscard]] bool is_own(const DeviceIdentity& asked) const {
        return origin.empty() && device == asked;
    }

    /// Adds an empty one if there is none.
    ProblemEntry& entry(std::string problem);
    [[nodiscard]] const ProblemEntry* find(const std::string& problem) const;
    [[nodiscard]] const auto& entries() const { return entries_; }

    /// Replaces what was known of that Config at that Problem.
    void add_trial(ProblemEntry& entry, const TrialSummary& trial);

    [[nodiscard]] const std::vector<Failure>& failures(const std::string& config) const;

    /// The judge of the Config's Trial there, or null if it has none that is `ok`.
    [[nodiscard]] const std::string* passed(const ProblemEntry& entry,
                                            const std::string& config) const;

    /// Whether Trials were judged by more than one default Config.
    [[nodiscard]] bool has_several_judges() const { return judges_.size() > 1; }

    /// Says what the coming look-up's Domains come from. Anything new starts a round.
    void use_with(const KnownKernel& kernel, const Device* limits) const;
    void start_round() const { ++round_; }
    [[nodiscard]] ProblemResults::Remembered& remembered(const ProblemEntry& entry) const;

    /// Entries are placed among their neighbours when a look-up first needs that. This places a
    /// few, and returns false once all are.
    bool place_some(const KnownKernel& kernel) const;

    /// The placed entries with those choices, or null.
    [[nodiscard]] const Levels* levels(const std::string& choices) const;

    /// An empty text removes the model of those choices. Returns whether that is a change.
    bool set_size_model(const std::string& choices, const std::string& text);

    /// The models' texts, by their choices.
    [[nodiscard]] const auto& size_models() const { return size_models_; }

    /// The model of those choices, as the kernel of `use_with` reads it; or null.
    [[nodiscard]] const LearnedSizes* learned(const std::string& choices,
                                              const KnownKernel& kernel) const;

private:
    std::unordered_map<std::string, ProblemResults> entries_;
    std::unordered_map<std::string, std::vector<Failure>> failures_;
    /// By a hash of the entry and the Config, since there may be millions.
    std::unordered_map<std::uint64_t, const std::string*> passes_;
    std::set<std::string> judges_;
    std::map<std::string, std::string> size_models_;

    mutable std::map<std::string, Levels> placed_;
    mutable std::deque<const ProblemEntry*> unplaced_;
    mutable std::map<std::string, std::optional<LearnedSizes>> learned_;
    mutable std::string spec_;
    mutable std::optional<Device> limits_;
    mutable std::uint64_t round_ = 1;
};

}  // namespace ktune::service
