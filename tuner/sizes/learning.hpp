#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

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

    /// Its candidates are the few Configs that a look-up has time to weigh: those that together
    /// come closest to the best at the most Problems.
    [[nodiscard]] SizeModel model() const;

    /// Of all Configs that were fast anywhere, those likely to be fastest at `problem`, in order.
    [[nodiscard]] std::vector<Config> leaders(const Problem& problem, std::size_t count) const;

    /// The most promising Configs that differ from a leader there in one param, and are no leaders.
    [[nodiscard]] std::vector<Config> variations(const Problem& problem, std::size_t count) const;

private:
    std::shared_ptr<const Spec> spec_;
    Device device_;
    std::vector<TimedProblem> timed_;
    TimeFit fit_;
    SizeRanking pool_;
};

}  // namespace ktune
