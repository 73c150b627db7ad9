#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/spec/footprint.hpp"

/// How a Config's time follows from its Plan. It is a sum of terms, each with a weight that is
/// learned for that Config:
///
/// - the bytes of the buffers, which stand for the memory's traffic;
/// - for each launch, the launch itself, and its groups for each compute unit;
/// - for each launch, the work of one full group, alone and times the waves of groups.
///
/// The last two make a device that is not filled cost its idle share, and a tile that is cut short
/// cost a full one. The work of a Problem is the product of its sizes, each to a learned power.
///
/// A CPU's group is a loop that stops at the edge. There the last two are the busiest core's share
/// of the work, if its groups are full and if all are equal. What is wasted lies inside a group,
/// which the Plan does not show, so the law learns which sizes are rounded up to which params.
namespace ktune {

inline constexpr std::size_t terms_of_step = 4;

/// The terms of one Footprint that are not zero, before their weights.
struct Term {
    std::size_t place = 0;
    double amount = 0;
    bool per_work = false;  ///< The amount is yet to be multiplied by the Problem's work.
};

[[nodiscard]] std::size_t count_terms(const Footprint& footprint);

/// Replaces `terms`.
void list_terms(const Footprint& footprint, const Device& device, std::vector<Term>& terms);

/// About how long the host takes for a launch, where `shortest_us` is the least of all times. It
/// varies by half from one Trial to the next.
[[nodiscard]] double launch_us(double shortest_us);

/// From 0 to 1, how far a time shows its Config's speed, and not how fast the host launches.
[[nodiscard]] double reliability(double time_us, double shortest_us);

/// The work grows as if a size were rounded up to a multiple of a param, to some power.
struct SizeRounding {
    std::string size;
    std::string param;
    double power = 0;
};

/// The log of the factor by which `size` grows when it is rounded up to a multiple of `step`.
[[nodiscard]] double log_padding(double size, double step);

/// The size or the param that each of `roundings` names, or 1 where that is no whole number from 1.
[[nodiscard]] std::vector<double> rounded_sizes(std::span<const SizeRounding> roundings,
                                                const Problem& problem);
[[nodiscard]] std::vector<double> rounding_steps(std::span<const SizeRounding> roundings,
                                                 const Config& config);

/// What all the Configs of a kernel share.
struct TimeLaw {
    std::vector<double> powers;  ///< Of each size, in the work.
    std::vector<double> centre;  ///< log2 of the sizes at which the work is 1.
    /// By switch and term: the factor on its weight where the switch is on.
    std::vector<std::vector<double>> switch_factors;
    std::vector<SizeRounding> roundings;

    /// `logs` are the sizes' log2.
    [[nodiscard]] double work(std::span<const double> logs) const;
};

/// A TimeLaw at one Problem. It holds references to the law, the device and the Problem, and serves
/// the formulas that a SizeSlots does.
class LawAt {
public:
    LawAt(const TimeLaw& law, const Spec& spec, const Device& device, const Problem& problem);

    [[nodiscard]] bool allows(const FootprintFormula& formula) { return formula.allows(sizes_); }

    /// `steps` are the Config's `rounding_steps`. Nothing if its formula fails. Nothing sensible
    /// comes of weights that are of another Spec, but nothing is read past them.
    [[nodiscard]] std::optional<double> time_us(const FootprintFormula& formula,
                                                std::span<const double> weights,
                                                std::span<const double> steps);

private:
    [[nodiscard]] double padding(std::span<const double> steps) const;

    const TimeLaw* law_;
    const Device* device_;
    SizeSlots sizes_;
    std::vector<double> rounded_;
    double work_;
    Footprint footprint_;
    std::vector<Term> terms_;
};

}  // namespace ktune
