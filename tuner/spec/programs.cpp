#include "tuner/spec/programs.hpp"

#include <algorithm>
#include <utility>

#include "tuner/spec/sources/cuda_library.hpp"

namespace ktune {

std::string macro_text(const Value& value) {
    return value.is_bool() ? std::to_string(value.integer()) : value.text();
}

bool names_symbol(const KernelSource& source, const std::string& symbol) {
    return !symbol.empty() && source.names.contains(symbol.substr(symbol.rfind(':') + 1));
}

ProgramMaker::ProgramMaker(const SpecScope& scope) : scope_(scope) {
    for (const auto& piece : scope.body().options) options_ += macro_text(scope.value(piece));
    options_.erase(0, options_.find_first_not_of(' '));
}

std::string ProgramMaker::text_for(const MacroEntry& macro, const Value& value) const {
    const auto text = macro_text(value);
    if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '\\'; }) ||
        text.find("/*") != std::string::npos) {
        scope_.fail(macro.value,
                    "a macro's value cannot hold a line end, a backslash or a comment");
    }
    return scope_.body().language == Language::cuda ? cuda_spelling(text) : text;
}

std::string ProgramMaker::kernel_of(const StepEntry& step) const {
    const std::string_view given = step.kernel;
    std::string kernel;
    std::size_t copied = 0;
    for (const auto token : code_tokens(given.substr(std::min(given.find('<'), given.size())))) {
        const auto place = place_of(step.template_values, token);
        if (!place) continue;
        const auto& named = step.template_values[*place];
        const std::size_t start = token.data() - given.data();
        kernel.append(given, copied, start - copied) += text_for(named, scope_.value(named.value));
        copied = start + token.size();
    }
    return kernel.append(given, copied);
}

/// Only what the source names is defined, so that nothing else causes a rebuild.
void ProgramMaker::define(const MacroEntry& macro, Recipe& recipe) const {
    const auto& names = scope_.body().sources[recipe.source].names;
    const bool is_named =
        (macro.always || names.contains(macro.name)) &&
        !scope_.body().sources[recipe.source].template_parameters.contains(macro.name);
    const auto stem = macro.name + '_';
    const auto next = names.lower_bound(stem);
    if (!is_named && (next == names.end() || !next->starts_with(stem))) return;

    const auto value = scope_.value(macro.value);
    if (is_named) recipe.defines[macro.name] = text_for(macro, value);
    const auto flag = stem + macro_text(value);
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
    if (scope_.body().language != Language::cuda) return place;
    auto& names = programs[place].names;
    const auto add_name = [&](const std::string& name) {
        if (std::ranges::count(names, name) == 0) names.push_back(name);
    };
    add_name(kernel_of(step));
    for (const auto& buffer : scope_.body().buffers) {
        if (names_symbol(scope_.body().sources[step.source], buffer.symbol))
            add_name('&' + buffer.symbol);
    }
    return place;
}

}  // namespace ktune
