#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tuner/plan/device.hpp"
#include "tuner/plan/trial.hpp"

namespace ktune {

/// What results are keyed by.
struct ResultKey {
    std::string kernel;
    std::string hash;
    DeviceIdentity device;
    Problem problem;
};

/// The row that a key's Trials, races and pin belong to.
using ProblemRow = std::int64_t;

/// A JSON string.
[[nodiscard]] std::string json_string(const std::string& text);

/// A Problem or a Config as it is stored: JSON, in which equal values are equal text.
[[nodiscard]] std::string stored_text(const Values& values);
[[nodiscard]] Values stored_values(const std::string& text);

/// The newest Race of a key, as text. A text is empty where the Race has no such part.
struct Winner {
    std::string config;
    double time_us = 0;
    std::optional<double> default_time_us;
    std::string checked_against;
    bool exact_only = false;
    std::int64_t date_us = 0;
    int checks = 0;
    std::string judge;
    std::string constraints;
    std::string range;
    std::string entries;  ///< Empty where the winner is the only one.

    friend bool operator==(const Winner&, const Winner&) = default;
};

/// What one key has to serve. Problems and Configs stay as stored text, because the daemon reads
/// every StoredProblem when it starts and keeps it in memory.
struct StoredProblem {
    ProblemRow row = 0;
    std::string kernel;
    std::string hash;
    DeviceIdentity device;
    std::string problem;
    std::optional<Winner> winner;
    std::optional<std::string> pin;
    std::string study;  ///< The id of the Study's version that was last opened for this Problem.
    /// In memory alone: the hash of the other version of a built-in that this was carried from.
    std::string origin;
};

/// What a Trial says of whether its Config may be served, as text.
struct TrialSummary {
    std::string config;
    Status status = Status::ok;
    bool inferred = false;  ///< A crash that nothing saw.
    int checks = 0;
    std::string judge;
};

/// A SizeModel, as text, for the Problems of one kernel and device that have the same choices.
struct StoredSizeModel {
    std::string kernel;
    std::string hash;
    DeviceIdentity device;
    std::string choices;
    std::string results;  ///< A hash of what it was learned from.
    std::string model;
};

}  // namespace ktune
