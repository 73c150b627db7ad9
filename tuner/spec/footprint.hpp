#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/expr/expr.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

/// What a Plan shows of its cost before it runs.
struct Footprint {
    /// One of the Spec's launches or steps.
    struct Step {
        double runs = 0;
        double groups = 1;
        double full_groups = 1;  ///< How many there would be if no tile were cut short.
    };

    std::vector<Step> steps;
    double size_bytes = 0;  ///< Of all the buffers.
    /// Each `[defines]` entry that depends on a size, such as one that allows vector loads.
    std::vector<bool> switches;
};

/// The values of a Problem's sizes, as a FootprintFormula reads them.
class SizeSlots {
public:
    /// It holds a reference to `problem`.
    SizeSlots(const Spec& spec, const Problem& problem);

    [[nodiscard]] Slots slots() const { return slots_; }

private:
    std::vector<const Value*> slots_;
};

/// One Config's Footprint as a function of the sizes. All else is worked out ahead, which makes it
/// a hundred times cheaper than a Plan.
class FootprintFormula {
public:
    /// The choices are those of `problem`. Nothing for a Config that the Spec cannot read.
    [[nodiscard]] static std::optional<FootprintFormula> of(const Spec& spec,
                                                            const Problem& problem,
                                                            const Device& device,
                                                            const Config& config);

    /// The same for each of `configs`, on all cores where they are many.
    [[nodiscard]] static std::vector<std::optional<FootprintFormula>> of_each(
        const Spec& spec, const Problem& problem, const Device& device,
        const std::vector<Config>& configs);

    /// Whether the Spec's `constraints` allow the Config. The device's limits are left out.
    [[nodiscard]] bool allows(const SizeSlots& sizes) const;

    /// Writes to `footprint`, so that a loop allocates once. False if a formula fails.
    bool work_out(const SizeSlots& sizes, Footprint& footprint) const;

private:
    FootprintFormula(const Spec& spec, const Problem& problem, const Device& device,
                     const Config& config);

    struct Side {
        Expr extent;
        Expr full_extent;
        Expr per_group;
    };
    struct Step {
        std::vector<Expr> conditions;
        Expr passes{Value(1)};
        std::vector<Side> sides;
    };
    struct Bytes {
        Expr count;
        double each = 0;
    };

    std::vector<Expr> rules_;
    std::vector<std::optional<Step>> steps_;  ///< Nothing for one that never runs.
    std::vector<Bytes> buffers_;
    std::vector<Expr> switches_;
};

}  // namespace ktune
