#include "tuner/draft/macro_tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <optional>

#include "tuner/draft/questions.hpp"
#include "tuner/expr/expr.hpp"

namespace ktune {
namespace {

using Numbers = std::vector<std::int64_t>;

/// By the number of dimensions.
constexpr std::array<std::array<int, 6>, 3> draft_sides{
    {{64, 32, 128, 256, 512, 1024}, {8, 1, 4, 16, 32, 64}, {4, 1, 2, 8, 16, 32}}};

void add_param(MacroTables& tables, const std::string& name, Numbers values,
               std::optional<std::int64_t> own) {
    if (own) {
        std::erase(values, *own);
        values.insert(values.begin(), *own);
    }
    tables.names.push_back(name);
    tables.defaults[name] = values.front();
    tables.params.set(name, values);
}

void add_sides(MacroTables& tables, const KernelFacts& facts, const Grid& grid) {
    tables.driver_may_group = facts.language == Language::opencl && !grid.uses_groups &&
                              facts.required_local[0] == 0 &&
                              std::ranges::none_of(grid.axes, &GridAxis::is_tested);
    const auto& usual = draft_sides.at(grid.axes.size() - 1);
    for (const auto& axis : grid.axes) {
        const auto name = axis.side.text();
        if (!is_name(name) || tables.defaults.contains(name)) continue;
        const auto macro = std::ranges::find(facts.macros, name, &SourceMacro::name);
        std::optional<std::int64_t> own;
        if (tables.driver_may_group) own = 0;
        if (macro != facts.macros.end() && macro->origin != SourceMacro::Origin::assumed)
            own = whole_token(macro->value);
        add_param(tables, name, {usual.begin(), usual.end()}, own);
    }
}

Numbers values_to_try(const SourceMacro& macro, std::int64_t own) {
    if (!macro.cases.empty()) return macro.cases;
    if (own == 0) return {0, 1};
    if (own == 1) return {1, 2, 4, 8};
    return {own / 2, std::min<std::int64_t>(own, INT32_MAX) * 2};
}

void add_define(MacroTables& tables, const SourceMacro& macro) {
    using Origin = SourceMacro::Origin;
    const bool shapes_types = macro.use == SourceMacro::Use::shapes_types;
    if (macro.origin == Origin::bare || (macro.origin == Origin::fallback && !shapes_types)) return;
    if (shapes_types && macro.origin != Origin::given) {
        add_question(
            tables.defines,
            fmt::format("is {0} right? The kernel's types depend on it, so for another value "
                        "run init again with --define {0}=VALUE",
                        macro.name));
    } else if (macro.origin == Origin::assumed) {
        tables.defines.comment("This kernel does not use it, but the source needs some value.");
    }
    const auto number = whole_token(macro.value);
    // Other spellings, such as `4u`, keep their type.
    const bool is_plain = number && std::to_string(*number) == macro.value;
    tables.defines.set(macro.name,
                       is_plain ? TomlValue(*number) : TomlValue('\'' + macro.value + '\''));
}

}  // namespace

MacroTables write_macros(const KernelFacts& facts, const Grid& grid, TomlWriter& problem) {
    MacroTables tables;
    add_sides(tables, facts, grid);
    std::vector<std::string> guessed;
    std::vector<std::string> bare;
    for (const auto& macro : facts.macros) {
        if (macro.use == SourceMacro::Use::type) {
            auto choices = TomlValue::array({macro.value});
            if (macro.value == "float") choices.push_back("double");
            if (macro.value == "double") choices.push_back("float");
            problem.set(macro.name, choices);
        } else if (macro.use != SourceMacro::Use::tunable) {
            add_define(tables, macro);
        } else if (!tables.defaults.contains(macro.name)) {
            const auto own = whole_token(macro.value).value_or(1);
            add_param(tables, macro.name, values_to_try(macro, own), own);
            const bool divides_work = std::ranges::any_of(
                grid.axes, [&](const GridAxis& axis) { return axis.step.names(macro.name); });
            if (!divides_work || !grid.knows_extent)
                (macro.origin == SourceMacro::Origin::bare ? bare : guessed).push_back(macro.name);
        }
    }
    if (!guessed.empty()) {
        add_question(
            tables.params,
            fmt::format("which values suit {}? One that changes the result belongs in [defines]",
                        fmt::join(guessed, ", ")));
    }
    if (!bare.empty()) {
        add_question(
            tables.params,
            fmt::format("may {} vary? The source has a plain #define; delete the line of any "
                        "that the data or the result depends on",
                        fmt::join(bare, ", ")));
    }
    if (!facts.switches.empty()) {
        add_question(
            tables.defines,
            fmt::format("does your program define {}? If so, run init again with --define NAME",
                        fmt::join(facts.switches, ", ")));
    }
    return tables;
}

}  // namespace ktune
