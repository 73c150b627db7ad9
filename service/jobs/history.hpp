#pragma once

#include <optional>
#include <vector>

#include "db/problems.hpp"
#include "service/answers/target.hpp"
#include "service/store/store.hpp"
#include "tuner/search/strategy.hpp"

namespace ktune::service {

/// What the database gives a search to start from.
struct Past {
    std::vector<Trial> stored;     ///< The Target's own Trials that count as results.
    std::optional<Config> served;  ///< Its winner so far, or that of a built-in's earlier version.
    std::vector<Config> leaders;   ///< Of its newest race, under any driver or such version.
    std::vector<Config> doubted;   ///< Those whose failure should be checked again.
    std::vector<History> histories;
};

/// The Target's own Trials from before `since_us` become history. So do those of the same kernel's
/// name at the most alike Problems, devices, drivers and versions.
[[nodiscard]] Past read_past(Store& store, const Target& target, std::int64_t since_us);

struct EarlierRow {
    KernelPointer version;
    ProblemRow row = 0;
};

/// Where an earlier version of the Target's built-in has Trials of its device and Problem.
[[nodiscard]] std::optional<EarlierRow> earlier_row(const Store& store, Sqlite& database,
                                                    const Target& target);

}  // namespace ktune::service
