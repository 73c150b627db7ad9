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

/// A part of a FootprintFormula.
struct SizeExpr {
    Expr expr;
    std::size_t place = 0;  ///< The same for equal parts that are shared, and 0 for all others.
};

/// A Problem's sizes, as FootprintFormulas read them. It works out a shared part only once.
class SizeSlots {
public:
    /// It holds a reference to `problem`. It serves the formulas of one `of_each`, and any of `of`.
    SizeSlots(const Spec& spec, const Problem& problem);

    [[nodiscard]] bool holds(const SizeExpr& test) { return known(test).holds; }
    [[nodiscard]] std::optional<double> number(const SizeExpr& part) { return known(part).number; }

private:
    struct Known {
        bool is_kept = false;
        std::optional<double> number;
        bool holds = false;
    };

    const Known& known(const SizeExpr& part) {
        const bool is_kept = part.place < known_.size() && known_[part.place].is_kept;
        return is_kept ? known_[part.place] : work_out(part);
    }
    const Known& work_out(const SizeExpr& part);

    std::vector<const Value*> slots_;
    std::vector<Known> known_;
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

    /// The same for each of `configs`, on all cores where they are many. They share equal parts.
    [[nodiscard]] static std::vector<std::optional<FootprintFormula>> of_each(
        const Spec& spec, const Problem& problem, const Device& device,
        const std::vector<Config>& configs);

    /// Whether the Spec's `constraints` allow the Config. The device's limits are left out.
    [[nodiscard]] bool allows(SizeSlots& sizes) const;

    /// Writes to `footprint`, so that a loop allocates once. False if a formula fails.
    bool work_out(SizeSlots& sizes, Footprint& footprint) const;

private:
    FootprintFormula(const Spec& spec, const Problem& problem, const Device& device,
                     const Config& config);

    [[nodiscard]] std::vector<SizeExpr*> parts();

    struct Side {
        SizeExpr extent;
        SizeExpr full_extent;
        SizeExpr per_group;
    };
    struct Step {
        std::vector<SizeExpr> conditions;
        SizeExpr passes{Expr(Value(1))};
        std::vector<Side> sides;
    };
    struct Bytes {
        SizeExpr count;
        double each = 0;
    };

    std::vector<SizeExpr> rules_;
    std::vector<std::optional<Step>> steps_;  ///< Nothing for one that never runs.
    std::vector<Bytes> buffers_;
    std::vector<SizeExpr> switches_;
};

}  // namespace ktune
