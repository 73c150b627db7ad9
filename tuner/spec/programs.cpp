#include "tuner/spec/programs.hpp"

#include <algorithm>
#include <utility>

namespace ktune {

std::string macro_text(const Value& value) {
    return value.is_bool() ? std::to_string(value.integer()) : value.text();
}

ProgramMaker::ProgramMaker(const SpecScope& scope) : scope_(scope) {
    for (const auto& piece : scope.body().options) options_ += macro_text(scope.value(piece));
    options_.erase(0, options_.find_first_not_of(' '));
}

/// Only what the source names is defined, so that nothing else causes a rebuild.
void ProgramMaker::define(const MacroEntry& macro, Recipe& recipe) const {
    const auto& names = scope_.body().sources[recipe.source].names;
    const bool is_named = macro.always || names.contains(macro.name);
    const auto stem = macro.name + '_';
    const auto next = names.lower_bound(stem);
    if (!is_named && (next == names.end() || !next->starts_with(stem))) return;

    const auto value = scope_.value(macro.value);
    const auto text = macro_text(value);
    if (is_named) {
        if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '\\'; }) ||
            text.find("/*") != std::string::npos) {
            scope_.fail(macro.value,
                        "a macro's value cannot hold a line end, a backslash or a comment");
        }
        recipe.defines[macro.name] = text;
    }
    const auto flag = stem + text;
    if (value.is_string() && is_name(flag) &&
        (is_named || names.contains(flag) || names.contains(stem))) {
        recipe.defines[flag] = "1";
    }
}

std::size_t ProgramMaker::place_in(std::vector<Program>& programs, const StepEntry& step) {
    Recipe recipe{.source = step.source};
    for (const auto& macro : step.macros) define(macro, recipe);
    const std::size_t place = std::ranges::find(recipes_, recipe) - recipes_.begin();
    if (place == recipes_.size()) {
        programs.push_back(
            {.source = with_macros(scope_.body().sources[step.source], recipe.defines),
             .options = options_,
             .defines = recipe.defines});
        recipes_.push_back(std::move(recipe));
    }
    return place;
}

}  // namespace ktune
