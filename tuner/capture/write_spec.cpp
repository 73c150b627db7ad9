#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <functional>
#include <numeric>
#include <set>
#include <sstream>

#include "tuner/base/staged_file.hpp"
#include "tuner/base/word.hpp"
#include "tuner/capture/captured.hpp"

namespace ktune::capture {
namespace {

constexpr std::size_t largest_side = 1024;

/// A GPU runs work-items in sets of 32 or 64, so smaller groups than this pay only where a launch
/// is too small to fill it.
constexpr std::size_t small_group = 16;
constexpr std::size_t groups_that_fill = 4096;

std::size_t items_in(const std::vector<std::size_t>& sides) {
    return std::accumulate(sides.begin(), sides.end(), std::size_t{1}, std::multiplies());
}

/// 0, and what divides the global size, which is never rounded: the kernel may have no bound.
std::vector<std::size_t> side_values(const Captured& captured, std::size_t dimension) {
    std::vector<std::size_t> values{0};
    for (std::size_t side = 1; side <= largest_side; ++side) {
        if (captured.global[dimension] % side == 0) values.push_back(side);
    }
    if (!captured.local.empty() && captured.local[dimension] > largest_side) {
        values.push_back(captured.local[dimension]);
    }
    return values;
}

std::vector<std::string> local_names(const Captured& captured) {
    return {local_params.begin(), local_params.begin() + captured.global.size()};
}

TomlWriter local_params_table(const Captured& captured) {
    TomlWriter table;
    for (std::size_t at = 0; at < captured.global.size(); ++at) {
        table.set(local_params.at(at),
                  {{"values", side_values(captured, at)},
                   {"default", captured.local.empty() ? 0 : captured.local[at]},
                   {"define", false}});
    }
    return table;
}

std::vector<std::string> local_constraints(const Captured& captured) {
    const auto names = local_names(captured);
    std::size_t widest = 1;
    for (std::size_t at = 0; at < names.size(); ++at) {
        widest = std::max(widest, side_values(captured, at).back());
    }
    auto least = std::min({small_group, items_in(captured.global) / groups_that_fill, widest});
    if (!captured.local.empty()) least = std::min(least, items_in(captured.local));
    if (names.size() == 1 && least <= 1) return {};
    return {fmt::format("{} == 0 or {} >= {}", fmt::join(names, " == "), fmt::join(names, " * "),
                        std::max<std::size_t>(least, 1))};
}

void comment_lines(TomlWriter& writer, const std::string& text, const std::string& indent = "") {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) writer.comment(indent + line);
}

void explain_macros(TomlWriter& top, const Captured& captured) {
    constexpr std::size_t most_examples = 4;
    TomlWriter params;
    std::vector<std::string> options;
    for (const auto& option : captured.program.options) {
        const auto definition = definition_in(option);
        const auto name = definition.substr(0, definition.find('='));
        const auto value = read_number<std::int32_t>(definition.substr(definition.find('=') + 1));
        if (!value || *value < 0 || options.size() == most_examples) continue;
        const auto param = boost::to_lower_copy(name);
        const std::set<std::int64_t> values{*value / 2, *value, std::max(2L * *value, 1L)};
        params.set(param, {{"values", values}, {"default", *value}, {"define", false}});
        options.push_back(fmt::format("\"-D {}={{{}}}\"", name, param));
    }
    if (options.empty()) {
        return comment_lines(
            top,
            "The program gives it no number by -D. A macro of the source becomes a "
            "param by its name:\n"
            "    [params]\n"
            "    TILE = { values = [8, 16, 32], default = 16 }");
    }
    comment_lines(top, "To tune a macro of -D, make it a param and name that in `options`:");
    comment_lines(
        top, fmt::format("options = [{}]\n[params]\n{}", fmt::join(options, ", "), params.text()),
        "    ");
    comment_lines(top, "Where the local size follows a macro, name the param in `local` too.");
}

void explain_hindrance(TomlWriter& top, const Captured& captured, const Hindrance& hindrance) {
    top.comment(fmt::format("{}The local size is no param: {}.",
                            hindrance.is_failure ? "CHECK: " : "", hindrance.reason));
    comment_lines(top,
                  fmt::format("If you know that any size is right, `ktune exec` will apply the "
                              "winner of these params.\nIn the launch, put local = [\"{}\"] and "
                              "driver_local = true.",
                              fmt::join(local_names(captured), "\", \"")));
    comment_lines(top, "[params]\n" + local_params_table(captured).text(), "    ");
    explain_macros(top, captured);
    top.comment(
        "Only the program can change its macros; `ktune get --format defines` prints them.");
}

/// An include may have the kernel's name.
std::string source_name(const Captured& captured) {
    auto name = captured.spec.substr(0, captured.spec.find('-')) + ".cl";
    while (captured.program.includes.contains(name)) name.insert(0, "_");
    return name;
}

TomlWriter launch_table(const Captured& captured, const ArgumentTables& arguments, bool is_tuned) {
    TomlWriter launch;
    launch.set("kernel", captured.kernel);
    if (!arguments.args.empty()) launch.set("args", arguments.args);
    launch.set("global", captured.global);
    const auto& offset = captured.record.offset;
    if (offset != std::vector<std::uint64_t>(offset.size())) launch.set("offset", offset);
    if (is_tuned) {
        launch.set("local", local_names(captured));
        launch.set("driver_local", true);
    } else if (!captured.local.empty()) {
        launch.set("local", captured.local);
    }
    return launch;
}

}  // namespace

void write_sources(const Captured& captured, const std::filesystem::path& folder) {
    replace_file(folder / source_name(captured), {captured.program.source});
    for (const auto& [name, text] : captured.program.includes) {
        create_directory(folder / include_folder);
        replace_file(folder / include_folder / name, {text});
    }
}

std::string launch_hindrance(const Captured& captured) {
    if (captured.record.requires_local) return "it has reqd_work_group_size";
    const auto& arguments = captured.record.arguments;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const bool is_null = !captured.parameters.empty() && captured.parameters[at].is_buffer;
        if (arguments[at].kind == Argument::Kind::room && !is_null) return "it takes local memory";
    }
    bool has_choice = false;
    for (std::size_t at = 0; at < captured.global.size(); ++at) {
        if (!captured.local.empty() && captured.global[at] % captured.local[at] != 0) {
            return "its groups are not all of one size";
        }
        has_choice |= side_values(captured, at).back() > 1;
    }
    return has_choice ? "" : "no local size but 1 divides its global size";
}

std::string spec_text(const Captured& captured, const ArgumentTables& arguments,
                      const Hindrance& hindrance) {
    const bool is_tuned = hindrance.reason.empty();
    TomlWriter top;
    top.comment(
        "`ktune exec` finds the Answer by this name, which stands for the source and the sizes.");
    top.set("name", captured.spec);
    top.set("description",
            fmt::format("{}, as {} launches it", captured.kernel, captured.program_name));
    top.set("source", source_name(captured));
    if (!captured.program.includes.empty()) top.set("include", TomlValue::array({include_folder}));
    auto options = captured.program.options;
    std::ranges::transform(options, options.begin(), spec_option);
    if (!options.empty()) top.set("options", options);
    if (is_tuned) {
        const auto constraints = local_constraints(captured);
        if (!constraints.empty()) top.set("constraints", constraints);
        top.add_table(
            "[params]", local_params_table(captured),
            "The default is the program's own local size, and 0 leaves it to the driver.");
    } else {
        explain_hindrance(top, captured, hindrance);
    }
    top.add_table("[samplers]", arguments.samplers);
    top.add_table("[scalars]", arguments.scalars);
    top.add_table(
        "[buffers]", arguments.buffers,
        "To allow rounding, put rtol = 1e-6 or the like in the place of compare = \"bytes\".");
    top.add_table("[[launch]]", launch_table(captured, arguments, is_tuned));
    return top.text();
}

}  // namespace ktune::capture
