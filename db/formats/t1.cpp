#include "db/formats/t1.hpp"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "db/formats/fields.hpp"
#include "db/formats/json_file.hpp"
#include "db/formats/python_list.hpp"

namespace ktune {
namespace {

/// Whether a name may stand bare in TOML and in an expression.
bool is_t1_name(const std::string& name) {
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return !name.empty() && std::isdigit(name.front()) == 0 && std::ranges::all_of(name, is_letter);
}

/// JSON's strings, numbers and booleans are TOML's too.
std::string toml_list(const std::vector<Value>& values) {
    std::vector<std::string> items;
    items.reserve(values.size());
    for (const auto& value : values) items.push_back(to_json_text(value));
    return '[' + boost::join(items, ", ") + ']';
}

/// Adds a param, and returns its line of `[params]`.
std::string convert_t1_param(const Json& json, ConvertedT1& spec) {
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

    auto preferred = json.value("Default", Json());
    if (preferred.is_array() && preferred.size() == 1) preferred = Json(preferred[0]);
    const auto usual = std::ranges::find_if(param.values, [&](const Value& value) {
        return Json(value) == preferred || Json(value.text()) == preferred;
    });
    if (usual == param.values.end() && !preferred.is_null()) {
        spec.notes.push_back(
            fmt::format("The default of {}, {}, is not among its values, so the "
                        "first value is the default.",
                        param.name, to_json_text(preferred)));
    }
    if (usual == param.values.end() || usual == param.values.begin()) {
        return fmt::format("{} = {}\n", param.name, toml_list(param.values));
    }
    return fmt::format("{} = {{ values = {}, default = {} }}\n", param.name,
                       toml_list(param.values), to_json_text(*usual));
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
        "carried "
        "over, since tuners read them in different ways: add [problem], [buffers] and [[launch]].");
    for (const auto* part : {"Search", "Budget"}) {
        if (!document.contains(part)) continue;
        spec.notes.push_back(
            fmt::format("{} is not part of a Spec: see `ktune tune --help`.", part));
    }
}

ConvertedT1 convert_t1(const Json& document, const std::optional<std::string>& name) {
    const auto kernel = document.value("KernelSpecification", Json::object());
    const auto& space = document.at("ConfigurationSpace");
    ConvertedT1 spec{.name = name.value_or(kernel.value("KernelName", "kernel"))};
    std::string params;
    read_items(space, "TuningParameters",
               [&](const Json& param) { params += convert_t1_param(param, spec); });
    if (space.contains("Conditions")) {
        read_items(space, "Conditions", [&](const Json& condition) {
            convert_t1_condition(condition.at("Expression"), spec);
        });
    }
    note_t1_kernel(document, kernel, spec);

    spec.toml = "# Converted from a T1 input file.\n";
    for (auto note : spec.notes) {
        std::ranges::replace_if(
            note, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
        spec.toml += fmt::format("# {}\n", note);
    }
    spec.toml += fmt::format("\nname = {}\nsource = {}\nconstraints = [\n", to_json_text(spec.name),
                             to_json_text(kernel.value("KernelFile", spec.name + ".cl")));
    for (const auto& constraint : spec.constraints)
        spec.toml += fmt::format("    {},\n", to_json_text(constraint));
    spec.toml += "]\n\n[params]\n" + params;
    return spec;
}

}  // namespace

ConvertedT1 read_t1_file(const std::filesystem::path& path,
                         const std::optional<std::string>& name) {
    return reading_at(path, [&] {
        bool cut_off = false;
        return convert_t1(read_json_file(path, cut_off), name);
    });
}

}  // namespace ktune
