#include "tuner/spec/explain/notes.hpp"

#include <fmt/core.h>
#include <iterator>

#include <algorithm>
#include <set>
#include <string_view>

#include "tuner/spec/body.hpp"
#include "tuner/spec/field.hpp"

namespace ktune {
namespace {

/// The names that a source seems to give to its own variables, fields, arguments and functions.
std::set<std::string_view> declared_names(const KernelSource& source) {
    const std::set<std::string_view> no_types{"return", "else",    "case",   "do",     "if",
                                              "elif",   "ifdef",   "ifndef", "define", "undef",
                                              "unroll", "defined", "sizeof"};
    const auto tokens = code_tokens(source.text);
    const auto at = [&](std::size_t place) {
        return place < tokens.size() ? tokens[place] : std::string_view();
    };
    std::set<std::string_view> names;
    for (std::size_t i = 2; i < tokens.size(); ++i) {
        const auto before = tokens[i - 1];
        const bool follows_type =
            is_name(before) && !no_types.contains(before) && tokens[i - 2] != "define";
        const bool is_assigned = at(i + 1) == "=" && at(i + 2) != "=";
        if (follows_type || is_assigned || at(i + 1) == "[") names.insert(tokens[i]);
    }
    for (const auto& kernel : source.kernels) {
        for (const auto& argument : kernel.arguments) names.insert(argument.name);
    }
    return names;
}

/// Whether the source works a macro out from others, and so needs no value from the Spec.
bool derives(const KernelSource& source, const std::string& name) {
    return std::ranges::any_of(source.definitions, [&](const Definition& definition) {
        return definition.name == name &&
               std::ranges::any_of(code_tokens(definition.text), is_name);
    });
}

void note_lets(const Field& root, const SpecBody& body, std::vector<std::string>& notes) {
    std::vector<std::set<std::string_view>> declared;
    declared.reserve(body.sources.size());
    for (const auto& source : body.sources) declared.push_back(declared_names(source));
    for (const auto& let : root.entries_at("let", most_variables)) {
        const auto names_in_vain = [&](const StepEntry& step) {
            const auto& source = body.sources[step.source];
            return source.names.contains(let.key) && !declared[step.source].contains(let.key) &&
                   std::ranges::count(step.macros, let.key, &MacroEntry::name) == 0 &&
                   !derives(source, let.key);
        };
        const auto in_any = [&](const std::vector<LaunchEntry>& launches) {
            return std::ranges::any_of(launches, [&](const LaunchEntry& launch) {
                return std::ranges::any_of(launch.steps, names_in_vain);
            });
        };
        if (!in_any(body.setups) && !in_any(body.launches) && !in_any(body.references)) continue;
        notes.push_back(
            fmt::format("{0}: the source names {1}, but a [let] does not reach it; add {1} = "
                        "\"{1}\" to [defines]",
                        let.place, let.key));
    }
}

bool has_single_value(const Field* table, std::string_view key) {
    const auto* entry = table == nullptr ? nullptr : table->find(key);
    return entry != nullptr && entry->kind == Field::Kind::value;
}

/// A value may rightly be a word or a piece of C, so there must be some sign that a number is
/// meant.
bool looks_worked_out(const Field& root, const Param& param, const std::string& text) {
    const auto tokens = code_tokens(text);
    const auto names_value = [&](std::string_view token) {
        return has_single_value(root.find("problem"), token) ||
               has_single_value(root.find("let"), token);
    };
    const int signs = static_cast<int>(tokens.size() > 1) +
                      static_cast<int>(std::ranges::any_of(tokens, names_value)) +
                      static_cast<int>(!std::ranges::all_of(param.values, &Value::is_string));
    return signs >= 2 || text.find("device.") != std::string::npos;
}

void note_values(const Field& root, const Spec& spec, std::vector<std::string>& notes) {
    for (const auto& param : spec.params) {
        const auto found = std::ranges::find_if(param.values, [&](const Value& value) {
            return value.is_string() && looks_worked_out(root, param, value.text());
        });
        if (found == param.values.end()) continue;
        notes.push_back(
            fmt::format("{}: \"{}\" among the values of {} is taken as text, and not worked out; "
                        "list numbers, and compute from them in [let]",
                        root.find("params")->find(param.name)->place, found->text(), param.name));
    }
}

}  // namespace

std::vector<std::string> spec_slips(const Spec& spec) {
    const auto root = parse_toml(spec.files.texts.at(spec.files.main), spec.files.main);
    std::vector<std::string> notes;
    note_lets(root, *spec.body, notes);
    note_values(root, spec, notes);
    return notes;
}

std::vector<std::string> spec_notes(const Spec& spec) {
    std::vector<std::string> notes;
    notes.reserve(spec.overrides.size());
    for (const auto& own : spec.overrides) {
        notes.push_back(
            fmt::format("{0}: this #define gives way to the Spec's {1}; put it under #ifndef {1} "
                        "for a build of "
                        "your own to follow a -D",
                        own.place, own.name));
    }
    std::ranges::move(spec_slips(spec), std::back_inserter(notes));
    return notes;
}

}  // namespace ktune
