#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/answers/catalog.hpp"
#include "tuner/sizes/size_ranking.hpp"

namespace ktune::service {

/// A SizeModel, read for one version of a Spec, with the texts by which results are found.
struct LearnedSizes {
    SizeRanking ranking;
    std::vector<std::string> problems;
    std::vector<std::string> configs;

    /// Nothing if the text is damaged, or does not fit the Spec.
    [[nodiscard]] static std::optional<LearnedSizes> read(const std::string& text,
                                                          const KnownKernel& kernel,
                                                          const Device& device);
};

}  // namespace ktune::service
