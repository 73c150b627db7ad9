#include "tuner/spec/programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace ktune {
namespace {

std::string macro_text(const Value& value) {
    return value.is_bool() ? std::to_string(value.integer()) : value.text();
}

/// Drivers split build options at spaces, and each has its own idea of quotes.
bool suits_options(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-' || c == '+';
    });
}

}  // namespace

ProgramMaker::ProgramMaker(const SpecScope& scope) : scope_(scope) {
    for (const auto& piece : scope.body().options) options_ += macro_text(scope.value(piece));
}

/// Only what the source names is defined, so that nothing else causes a rebuild, or meets a
/// name in the driver's own headers.
void ProgramMaker::define(const MacroEntry& macro, Recipe& recipe) const {
    const auto& names = scope_.body().sources[recipe.source].names;
    const bool is_named = macro.always || names.contains(macro.name);
    const auto stem = macro.name + '_';
    const auto next = names.lower_bound(stem);
    if (!is_named && (next == names.end() || !next->starts_with(stem))) return;

    const auto value = scope_.value(macro.value);
    const auto text = macro_text(value);
    if (is_named && suits_options(text)) {
        recipe.options += fmt::format(" -D {}={}", macro.name, text);
    } else if (is_named) {
        if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '\\'; }) ||
            text.find("/*") != std::string::npos) {
            scope_.fail(macro.value,
                        "a macro's value cannot hold a line end, a backslash or a comment");
        }
        recipe.preamble += fmt::format("#define {} {}\n", macro.name, text);
    }
    const auto flag = stem + text;
    if (value.is_string() && is_name(flag) &&
        (is_named || names.contains(flag) || names.contains(stem))) {
        recipe.options += fmt::format(" -D {}=1", flag);
    }
}

std::size_t ProgramMaker::place_in(std::vector<Program>& programs, const StepEntry& step) {
    Recipe recipe{.source = step.source};
    for (const auto& macro : step.macros) define(macro, recipe);
    recipe.options += options_;
    recipe.options.erase(0, recipe.options.find_first_not_of(' '));
    const std::size_t place = std::ranges::find(recipes_, recipe) - recipes_.begin();
    if (place == recipes_.size()) {
        programs.push_back(
            {recipe.preamble + scope_.body().sources[step.source].text, recipe.options});
        recipes_.push_back(std::move(recipe));
    }
    return place;
}

}  // namespace ktune
