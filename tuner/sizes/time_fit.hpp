#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tuner/sizes/time_law.hpp"

namespace ktune {

/// The times of the Configs that have passed at one Problem.
struct TimedProblem {
    Problem problem;
    std::map<Config, double> times_us;
};

/// A TimeLaw that is fitted to Trials at Problems with the same choices. A Config's weight for a
/// term is the product of a common factor, one for each of its params' values, and one of its own.
/// Factors stay near 1 unless the Trials speak against that, so a Config with few Trials, or with
/// none, is judged by those that resemble it. The same Trials give the same fit.
class TimeFit {
public:
    /// There must be a Problem.
    TimeFit(const Spec& spec, const Device& device, const std::vector<TimedProblem>& timed);

    [[nodiscard]] const TimeLaw& law() const { return law_; }

    [[nodiscard]] std::vector<double> weights(const Config& config) const;

    /// By what factor all times at each Problem differ from the law's.
    [[nodiscard]] const std::vector<double>& problem_factors() const { return problem_factors_; }

private:
    TimeLaw law_;
    std::size_t terms_ = 0;
    std::vector<double> logs_;  ///< Blocks of a factor's log for each term. The first is common.
    std::map<std::pair<std::string, Value>, std::size_t> value_blocks_;
    std::map<Config, std::size_t> config_blocks_;
    std::vector<double> problem_factors_;
};

}  // namespace ktune
