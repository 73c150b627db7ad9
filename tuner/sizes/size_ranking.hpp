#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tuner/sizes/coverage.hpp"
#include "tuner/sizes/size_model.hpp"

namespace ktune {

/// A SizeModel made ready for look-ups. A Config's time is the law's, corrected by how far the law
/// was off for that Config at the closest Problems, and raised where it has few Trials nearby.
class SizeRanking {
public:
    struct Ranked {
        std::size_t candidate = 0;
        double time_us = 0;
    };

    /// The model's Problems must be in the Spec's canonical form.
    SizeRanking(SizeModel model, std::shared_ptr<const Spec> spec, const Device& device);

    [[nodiscard]] const SizeModel& model() const { return model_; }

    /// The place of a Config among the candidates.
    [[nodiscard]] std::optional<std::size_t> find(const Config& config) const;

    /// The fastest `count` of the candidates that the constraints allow, in order. The default
    /// Config stays first unless another is expected to be clearly faster.
    [[nodiscard]] std::vector<Ranked> rank(const Problem& problem, std::size_t count) const;

    /// The places of the Problems that the candidate has passed at, the closest first.
    [[nodiscard]] std::vector<std::size_t> passes(std::size_t candidate,
                                                  const Problem& problem) const;

private:
    /// How far the law was off for one Trial.
    struct Deviation {
        std::size_t candidate = 0;
        double error = 0;  ///< The log of its time over the law's.
        double weight = 1;
    };

    /// The weighted sum of a candidate's Deviations.
    struct Nearby {
        double error = 0;
        double weight = 1;
    };

    [[nodiscard]] std::vector<Nearby> deviations_near(const Problem& problem) const;
    [[nodiscard]] Problem within_reach(Problem problem) const;

    SizeModel model_;
    std::shared_ptr<const Spec> spec_;
    Device device_;
    std::map<Config, std::size_t> places_;
    Coverage timed_;
    double clear_saving_us_ = 0;
    std::vector<std::vector<double>> logs_;
    std::vector<std::optional<FootprintFormula>> formulas_;
    std::vector<std::vector<double>> steps_;          ///< Each candidate's `rounding_steps`.
    std::vector<std::vector<Deviation>> deviations_;  ///< By Problem.
};

}  // namespace ktune
