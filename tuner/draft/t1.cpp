#include "tuner/draft/t1.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include <fmt/core.h>
#include "tuner/base/json/reading.hpp"
#include "tuner/base/json/text.hpp"
#include "tuner/draft/python_list.hpp"
#include "tuner/draft/toml_writer.hpp"

namespace ktune {
namespace {

/// Whether a name may stand in an expression.
bool is_t1_name(const std::string& name) {
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return !name.empty() && std::isdigit(name.front()) == 0 && std::ranges::all_of(name, is_letter);
}

/// Adds a param to the Spec and to its `[params]`.
void convert_t1_param(const Json& json, ConvertedT1& spec, TomlWriter& table) {
    Param param{json.at("Name")};
    if (!is_t1_name(param.name) || std::ranges::count(spec.params, param.name, &Param::name) != 0) {
        throw InputError(
            fmt::format("the name \"{:.100}\" is no identifier, or is there twice", param.name));
    }
    const auto& listed = json.at("Values");
    std::set<Value> seen;
    for (const auto& value : listed.is_string() ? python_list(listed.get<std::string>())
                                                : listed.get<std::vector<Value>>()) {
        if (seen.insert(value).second) param.values.push_back(value);
    }
    if (param.values.empty()) throw InputError(param.name + " has no values");
    spec.params.push_back(param);

    auto named = json.value("Default", Json());
    if (named.is_array() && named.size() == 1) named = Json(named[0]);
    const auto default_value = std::ranges::find_if(param.values, [&](const Value& value) {
        return Json(value) == named || Json(value.text()) == named;
    });
    if (default_value == param.values.end() && !named.is_null()) {
        spec.notes.push_back(
            fmt::format("The default of {}, {}, is not among its values, so the "
                        "first value is the default.",
                        param.name, to_json_text(named)));
    }
    TomlValue entry(Json(param.values));
    if (default_value != param.values.end() && default_value != param.values.begin()) {
        entry = {{"values", entry}, {"default", entry[default_value - param.values.begin()]}};
    }
    table.set(param.name, entry);
}

void convert_t1_condition(const std::string& expression, ConvertedT1& spec) {
    try {
        std::ignore = make_domain(spec.params, {expression}, {});
        spec.constraints.push_back(expression);
    } catch (const InputError& error) {
        spec.notes.push_back(
            fmt::format("The condition {} is left out, so the Space is larger than "
                        "the file's: {}",
                        to_json_text(expression), error.what()));
    }
}

void note_t1_kernel(const Json& document, const Json& kernel, ConvertedT1& spec) {
    if (const auto language = kernel.value("Language", "OpenCL");
        !boost::iequals(language, "OpenCL")) {
        spec.notes.push_back(fmt::format(
            "The kernel is written in {}, and a Spec runs OpenCL C: port it, or tune it as a Study "
            "with these params and constraints.",
            language));
    }
    spec.notes.emplace_back(
        "The sizes, arguments, compiler options and reference (KernelSpecification) are not "
        "carried over, since tuners read them in different ways: add [problem], [buffers] and "
        "[[launch]].");
    for (const auto* part : {"Search", "Budget"}) {
        if (!document.contains(part)) continue;
        spec.notes.push_back(
            fmt::format("{} is not part of a Spec: see `ktune tune --help`.", part));
    }
}

}  // namespace

ConvertedT1 convert_t1(const Json& document, const std::optional<std::string>& name) {
    const auto kernel = document.value("KernelSpecification", Json::object());
    const auto& space = document.at("ConfigurationSpace");
    ConvertedT1 spec{.name = name.value_or(kernel.value("KernelName", "kernel"))};
    TomlWriter params;
    read_items(space, "TuningParameters",
               [&](const Json& param) { convert_t1_param(param, spec, params); });
    if (space.contains("Conditions")) {
        read_items(space, "Conditions", [&](const Json& condition) {
            convert_t1_condition(condition.at("Expression"), spec);
        });
    }
    note_t1_kernel(document, kernel, spec);

    TomlWriter toml;
    toml.comment("Converted from a T1 input file.");
    for (const auto& note : spec.notes) toml.comment(note);
    toml.set("name", spec.name);
    toml.set("source", kernel.value("KernelFile", spec.name + ".cl"));
    toml.set("constraints", spec.constraints);
    toml.add_table("[params]", params);
    spec.toml = toml.text();
    return spec;
}

}  // namespace ktune
