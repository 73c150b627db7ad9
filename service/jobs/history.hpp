#pragma once

#include <vector>

#include "service/answers/target.hpp"
#include "service/store/store.hpp"
#include "tuner/search/strategy.hpp"

namespace ktune::service {

/// What the database gives a search to start from.
struct Past {
    std::vector<Trial> stored;     ///< The Target's own Trials that count as results.
    std::optional<Config> served;  ///< Its winner so far.
    std::vector<Config> leaders;   ///< Of its newest race, under this driver or else another.
    std::vector<Config> doubted;   ///< Those whose failure should be checked again.
    std::vector<History> histories;
};

/// The Target's own Trials from before `since_us` become history. So do those of the same kernel's
/// name at the most alike Problems, devices, drivers and versions.
[[nodiscard]] Past read_past(Store& store, const Target& target, std::int64_t since_us);

}  // namespace ktune::service
