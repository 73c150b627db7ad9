#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tuner/sizes/shortlist.hpp"
#include "tuner/sizes/size_ranking.hpp"
#include "tuner/sizes/time_fit.hpp"

namespace ktune {

/// With fewer Problems, the closest winner is as good a guess as any.
inline constexpr std::size_t least_learned_problems = 3;

/// What is learned from a kernel's times at Problems with the same choices.
class SizeLearning {
public:
    /// There must be a Problem, and each must have a time.
    SizeLearning(std::shared_ptr<const Spec> spec, const Device& device,
                 std::vector<TimedProblem> timed);

    [[nodiscard]] const std::vector<TimedProblem>& timed() const { return timed_; }
    [[nodiscard]] const TimeLaw& law() const { return fit_.law(); }

    /// Whether there are enough Problems and Trials for the model to beat the closest winner.
    [[nodiscard]] bool is_telling() const;

    [[nodiscard]] const SizeModel& model() const { return shortlist_.model(); }

    /// The Configs that are likely to be fastest at `problem`, in order. Most are of the model's
    /// candidates, which differ more from each other than the very fastest do.
    [[nodiscard]] std::vector<Config> leaders(const Problem& problem, std::size_t count) const;

    /// The most promising untried Configs that differ in one param from a leader there.
    [[nodiscard]] std::vector<Config> variations(const Problem& problem, std::size_t count) const;

    /// Untried Configs that are the default, or should beat all tried ones, at some sizes between
    /// the Problems, those with the most to gain first. Only a Trial, at any Problem, lets them be
    /// served there.
    [[nodiscard]] std::vector<Config> prospects() const;

private:
    struct Variation {
        Config config;
        FootprintFormula formula;
        std::vector<double> weights;
        std::vector<double> steps;

        /// By the law alone. Nothing where the constraints forbid it.
        [[nodiscard]] std::optional<double> law_us(LawAt& at) const {
            return at.allows(formula) ? at.time_us(formula, weights, steps) : std::nullopt;
        }
    };

    [[nodiscard]] std::optional<Variation> as_variation(Config config) const;
    [[nodiscard]] std::vector<Variation> untried_variations(const Config& leader) const;
    /// For each variation that is the fastest at some of `probes`, the sum of its gains as logs.
    [[nodiscard]] std::map<Config, double> gains_over(
        const Config& leader, const std::vector<const Problem*>& probes) const;

    std::shared_ptr<const Spec> spec_;
    Device device_;
    std::vector<TimedProblem> timed_;
    TimeFit fit_;
    SizeRanking all_;
    std::vector<Problem> probes_;
    DefaultShares defaults_;
    SizeRanking shortlist_;
};

}  // namespace ktune
