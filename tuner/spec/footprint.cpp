#include "tuner/spec/footprint.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "tuner/base/parallel.hpp"
#include "tuner/spec/scope.hpp"

namespace ktune {
namespace {

/// Stands for a group whose size the driver chooses.
constexpr double usual_group_side = 16;

constexpr std::size_t most_switches = 8;

std::vector<std::size_t> size_slots(const Spec& spec) {
    std::vector<std::size_t> slots;
    for (std::size_t key = 0; key < spec.problem.size(); ++key) {
        if (spec.problem[key].choices.empty()) slots.push_back(spec.body->problem[key].slot);
    }
    return slots;
}

/// The macros that read a size, once each.
std::vector<const Expr*> size_macros(const Spec& spec) {
    const auto sizes = size_slots(spec);
    std::set<std::string> names;
    std::vector<const Expr*> macros;
    for (const auto& launch : spec.body->launches) {
        for (const auto& step : launch.steps) {
            for (const auto& macro : step.macros) {
                const auto reads = macro.value.expr.reads();
                if (std::ranges::find_first_of(reads, sizes) != reads.end() &&
                    macros.size() < most_switches && names.insert(macro.name).second) {
                    macros.push_back(&macro.value.expr);
                }
            }
        }
    }
    return macros;
}

bool all_hold(const std::vector<SizeExpr>& conditions, SizeSlots& sizes) {
    return std::ranges::all_of(conditions, [&](const SizeExpr& test) { return sizes.holds(test); });
}

}  // namespace

SizeSlots::SizeSlots(const Spec& spec, const Problem& problem)
    : slots_(spec.body->book.variables.size()) {
    for (std::size_t key = 0; key < spec.problem.size(); ++key)
        slots_[spec.body->problem[key].slot] = &problem.at(spec.problem[key].name);
}

const SizeSlots::Known& SizeSlots::work_out(const SizeExpr& part) {
    if (part.place >= known_.size()) known_.resize(2 * part.place + 1);
    const auto number = part.expr.number(slots_);
    return known_[part.place] = {part.place > 0, number,
                                 number ? *number != 0 : part.expr.holds(slots_)};
}

FootprintFormula::FootprintFormula(const Spec& spec, const Problem& problem, const Device& device,
                                   const Config& config) {
    const auto& body = *spec.body;
    SpecScope scope(spec, problem, device, config);
    scope.set(body.book.pass_slot, 0);  // The first pass stands for all.
    std::vector<const Value*> known(scope.slots().begin(), scope.slots().end());
    for (const auto slot : size_slots(spec)) known[slot] = nullptr;

    // Adds a test unless it always holds, and returns false if it never does.
    const auto add_test = [&](std::vector<SizeExpr>& tests, const Expr& test) {
        const auto rest = test.given(known);
        const auto* outcome = rest.constant();
        if (outcome == nullptr || !outcome->truth()) tests.push_back({rest});
        return outcome == nullptr || outcome->truth();
    };
    for (const auto& condition : body.book.conditions) {
        if (!condition.implied) add_test(rules_, condition.test);
    }
    for (const auto& launch : body.launches) {
        for (const auto& entry : launch.steps) {
            Step step;
            const bool runs = (!launch.when || add_test(step.conditions, launch.when->expr)) &&
                              (!entry.when || add_test(step.conditions, entry.when->expr));
            if (launch.repeat) step.passes.expr = launch.repeat->expr.given(known);
            for (std::size_t side = 0; runs && side < entry.extent.size(); ++side) {
                const auto extent = entry.extent[side].expr.given(known);
                const auto per_group = entry.in_groups ? Expr(Value(1))
                                       : side < entry.local.size()
                                           ? entry.local[side].expr.given(known)
                                           : Expr(Value(0));
                const SizeExpr full_extent{extent.unrounded()};
                step.sides.push_back({{extent}, full_extent, {per_group}});
            }
            steps_.push_back(runs ? std::optional(std::move(step)) : std::nullopt);
        }
    }
    for (const auto& entry : body.buffers) {
        auto& buffer = buffers_.emplace_back();
        buffer.count.expr = entry.size.expr.given(known);
        buffer.each = static_cast<double>(scope.element_type(entry).size_bytes());
    }
    for (const auto* macro : size_macros(spec)) switches_.push_back({macro->given(known)});
}

std::optional<FootprintFormula> FootprintFormula::of(const Spec& spec, const Problem& problem,
                                                     const Device& device, const Config& config) {
    try {
        return FootprintFormula(spec, problem, device, config);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::vector<std::optional<FootprintFormula>> FootprintFormula::of_each(
    const Spec& spec, const Problem& problem, const Device& device,
    const std::vector<Config>& configs) {
    constexpr std::size_t least_share = 256;
    std::vector<std::optional<FootprintFormula>> formulas(configs.size());
    const auto make = [&](std::size_t i) { formulas[i] = of(spec, problem, device, configs[i]); };
    each_on_cores(configs.size(), make, least_share);

    std::unordered_map<std::string, SizeExpr> shared;
    for (auto& formula : formulas) {
        if (!formula) continue;
        for (auto* part : formula->parts()) {
            const SizeExpr first{part->expr, shared.size() + 1};
            *part = shared.try_emplace(part->expr.fingerprint(), first).first->second;
        }
    }
    return formulas;
}

std::vector<SizeExpr*> FootprintFormula::parts() {
    std::vector<SizeExpr*> all;
    for (auto& rule : rules_) all.push_back(&rule);
    for (auto& step : steps_) {
        if (!step) continue;
        for (auto& condition : step->conditions) all.push_back(&condition);
        all.push_back(&step->passes);
        for (auto& side : step->sides)
            all.insert(all.end(), {&side.extent, &side.full_extent, &side.per_group});
    }
    for (auto& buffer : buffers_) all.push_back(&buffer.count);
    for (auto& test : switches_) all.push_back(&test);
    return all;
}

bool FootprintFormula::allows(SizeSlots& sizes) const {
    return all_hold(rules_, sizes);
}

bool FootprintFormula::work_out(SizeSlots& sizes, Footprint& footprint) const {
    bool failed = false;
    const auto number = [&](const SizeExpr& part) {
        const auto value = sizes.number(part);
        failed |= !value || !std::isfinite(*value) || *value < 0;
        return value.value_or(0);
    };
    footprint.steps.assign(steps_.size(), {});
    for (std::size_t i = 0; i < steps_.size(); ++i) {
        const auto& step = steps_[i];
        if (!step || !all_hold(step->conditions, sizes)) continue;
        auto& load = footprint.steps[i];
        for (const auto& side : step->sides) {
            const double extent = number(side.extent);
            const double stated = number(side.per_group);
            const double per_group = stated > 0 ? stated : usual_group_side;
            const double full = sizes.number(side.full_extent).value_or(0);
            load.groups *= std::ceil(extent / per_group);
            load.full_groups *= (full > 0 && std::isfinite(full) ? full : extent) / per_group;
        }
        load.runs = load.groups > 0 ? number(step->passes) : 0;
    }
    footprint.size_bytes = 0;
    for (const auto& buffer : buffers_) footprint.size_bytes += number(buffer.count) * buffer.each;
    footprint.switches.resize(switches_.size());
    for (std::size_t i = 0; i < switches_.size(); ++i)
        footprint.switches[i] = sizes.holds(switches_[i]);
    return !failed;
}

}  // namespace ktune
