#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/integer_range.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

std::vector<Value> range_values(const Field& field) {
    const NameResolver no_names = [](const std::string& name) -> Expr {
        throw InputError(
            fmt::format("values cannot depend on {}; list them all, and add a constraint", name));
    };
    const auto call =
        field.text().starts_with("range") ? parse_call(field.text(), no_names) : std::nullopt;
    if (!call || call->name != "range" || call->arguments.empty() || call->arguments.size() > 3) {
        field.fail(fmt::format("{} takes a list such as [32, 64], or \"range(1, 17)\"", field.key));
    }
    std::vector<std::int64_t> bounds;
    for (const auto& argument : call->arguments) bounds.push_back(argument.evaluate({}).integer());
    const auto values = integer_range(std::move(bounds), most_param_values);
    return {values.begin(), values.end()};
}

/// The values of a param or a choice.
Param read_listed_values(const std::string& name, const Field& field) {
    return at_place(field.place, [&] {
        Param param{name};
        if (field.kind == Field::Kind::value && field.held.is_string()) {
            param.values = range_values(field);
        } else {
            for (const auto& item : field.list()) param.values.push_back(item.value());
        }
        require_sound_values(param);
        return param;
    });
}

ProblemEntry read_size(SpecReading& reading, const Field& field, std::size_t slot) {
    const auto written = field.value().is_string()
                             ? at_place(field.place, [&] { return parse_value(field.text()); })
                             : field.held;
    const bool is_word =
        written.is_string() && is_name(written.text()) && !reading.names.has_value(written.text());
    if (written.is_bool() || (is_word && find_type(written.text()))) {
        field.fail(fmt::format("a choice is a list: {} = [{}]", field.key,
                               is_word ? '"' + written.text() + '"' : "true, false"));
    }
    if (!written.is_string()) {
        const auto size = Expr(written).integer({});
        if (!size || *size < 0) {
            field.fail(
                fmt::format("a size is a whole number from 0, not {}; other numbers go in "
                            "[scalars], or in a list",
                            written.text()));
        }
        return {slot,
                {Expr(*size), std::to_string(*size), field.place},
                std::min<std::int64_t>(*size, 1)};
    }
    auto default_value = reading.names.read(field, of_problem);
    for (const auto read : default_value.expr.reads()) {
        const auto& name = reading.body.book.variables[read];
        if (read >= slot && reading.root.find("problem")->find(name)->kind != Field::Kind::list) {
            field.fail(fmt::format("{} can depend only on the sizes above it, not on {}", field.key,
                                   name));
        }
    }
    return {slot, std::move(default_value)};
}

void read_default(SpecReading& reading, const Field& field, const Param& param) {
    auto place = find_value(param.values, field.value());
    if (!place) {
        std::vector<std::string> words;
        for (const auto& value : param.values) {
            if (value.is_string()) words.push_back(value.text());
        }
        auto formula = reading.names.read(field, before_config, words);
        for (const auto& branch : formula.expr.branches()) {
            if (!branch.reads().empty()) continue;
            const auto value = at_place(field.place, [&] { return branch.evaluate({}); });
            if (find_value(param.values, value)) continue;
            field.fail(fmt::format("the default {} is not among the values of {}{}", value.text(),
                                   param.name, suggest_value(value, param.values)));
        }
        reading.body.default_formulas.back() = std::move(formula);
    }
    reading.body.default_places.back() = place.value_or(0);
}

MacroEntry variable_macro(SpecReading& reading, const Field& field) {
    return {field.key, {reading.names.resolve(field.key), field.key, field.place}};
}

}  // namespace

void read_problem_table(SpecReading& reading) {
    for (const auto& field : reading.root.entries_at("problem", most_variables)) {
        const auto slot = reading.names.resolve(field.key).reads().front();
        ProblemKey key{field.key};
        if (field.kind == Field::Kind::list) {
            key.choices = read_listed_values(field.key, field).values;
            reading.body.problem.push_back(
                {slot, {Expr(key.choices[0]), key.choices[0].text(), field.place}});
            reading.macros.push_back(variable_macro(reading, field));
        } else {
            reading.body.problem.push_back(read_size(reading, field, slot));
        }
        key.default_text = reading.body.problem.back().default_value.text;
        reading.spec.problem.push_back(std::move(key));
    }
}

void read_params_table(SpecReading& reading) {
    for (const auto& field : reading.root.entries_at("params", most_params)) {
        const bool is_table = field.kind == Field::Kind::table;
        if (is_table) field.allow({"values", "default", "define"});
        auto param =
            read_listed_values(field.key, is_table ? field.at("values", "[32, 64, 128]") : field);
        reading.body.default_formulas.emplace_back();
        reading.body.default_places.push_back(0);
        if (const auto* named = is_table ? field.find("default") : nullptr)
            read_default(reading, *named, param);

        const auto* define = is_table ? field.find("define") : nullptr;
        if (define == nullptr || define->flag()) {
            reading.macros.push_back(variable_macro(reading, field));
            reading.macros.back().always = define != nullptr;
        }
        reading.spec.params.push_back(std::move(param));
    }
    reading.body.book.params = reading.spec.params;
}

}  // namespace ktune
