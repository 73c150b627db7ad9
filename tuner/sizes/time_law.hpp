#pragma once

#include <cstddef>
#include <span>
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
void list_terms(const Footprint& footprint, double compute_units, std::vector<Term>& terms);

/// About how long the host takes for a launch, where `shortest_us` is the least of all times. It
/// varies by half from one Trial to the next.
[[nodiscard]] double launch_us(double shortest_us);

/// From 0 to 1, how far a time shows its Config's speed, and not how fast the host launches.
[[nodiscard]] double reliability(double time_us, double shortest_us);

/// What all the Configs of a kernel share.
struct TimeLaw {
    std::vector<double> powers;  ///< Of each size, in the work.
    std::vector<double> centre;  ///< log2 of the sizes at which the work is 1.
    /// By switch and term: the factor on its weight where the switch is on.
    std::vector<std::vector<double>> switch_factors;

    /// `logs` are the sizes' log2.
    [[nodiscard]] double work(std::span<const double> logs) const;

    /// Nothing sensible comes of weights that are of another Spec, but nothing is read past them.
    [[nodiscard]] double time_us(std::span<const double> weights, const Footprint& footprint,
                                 const std::vector<Term>& terms, double work) const;
};

}  // namespace ktune
