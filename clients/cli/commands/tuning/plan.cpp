#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/local/frozen.hpp"
#include "clients/cli/local/worker.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/build_line.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "kernels/builtins.hpp"
#include "tuner/base/by_kind.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/plan/lane.hpp"
#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/explain/notes.hpp"
#include "tuner/spec/explain/sized_plan.hpp"

namespace ktune::cli {
namespace {

Json run_plan(const Arguments& arguments) {
    const auto spec = find_spec_to_plan(arguments.words.front());
    const auto problem = canonical_problem(spec, read_problem(arguments), read_inputs(arguments));
    if (arguments.has("cubin") && (spec.language != Language::cuda || !arguments.has("json")))
        throw InputError("--cubin takes a CUDA Spec, and goes with --json");
    Worker worker;
    const auto device = worker.choose_device(arguments, spec.language);
    const auto domain = make_domain(spec, problem, device);
    const auto config =
        change_config(spec.params, default_config(domain), read_values(arguments.all("set")));
    if (const auto reason = objection(domain, config)) {
        throw InputError(fmt::format("{} is not allowed: {}", to_text(config), *reason));
    }
    Json plan = sized_plan(spec, problem, device, config);
    if (arguments.has("cubin")) {
        const auto built = worker.call({{"method", "compile"}, {"device", device}, {"plan", plan}});
        for (std::size_t i = 0; i < built.size(); ++i) plan["programs"][i].update(built[i]);
    }
    return {{"kernel", spec.name},
            {"spec", spec.id},
            {"problem", problem},
            {"device", device.identity},
            {"config", config},
            {"source", arguments.has("set") ? "set" : "default"},
            {"notes", spec_notes(spec)},
            {"plan", plan},
            {"builtin", find_builtin(arguments.words.front()) != nullptr}};
}

/// A struct's numbers in order, or raw bytes.
std::string struct_text(const Type& type, const std::vector<std::byte>& bytes) {
    if (!has_fields(type)) return to_hex(bytes);
    std::string text;
    for (const auto& lane : lanes_of(type)) {
        const auto bits = lane_at(&bytes[lane.offset_bytes], lane.type.lane_bytes);
        text += (text.empty() ? "" : ", ") + lane_text(lane.type, bits);
    }
    return text;
}

std::string buffer_text(const Buffer& buffer) {
    if (buffer.image) return fmt::format("image {}, {}", buffer.name, to_text(*buffer.image));
    return fmt::format("{} {}[{}]", to_text(buffer.type), buffer.name, buffer.size) +
           (buffer.symbol.empty() ? "" : ", copied to " + buffer.symbol);
}

std::string constant_text(const ConstantArgument& constant) {
    if (constant.type.layout) {
        return fmt::format("{}({})", to_text(constant.type),
                           struct_text(constant.type, to_bytes(constant.type, constant.lanes)));
    }
    std::string lanes;
    for (const auto& lane : constant.lanes) lanes += (lanes.empty() ? "" : ", ") + lane.text();
    return fmt::format("{}({})", to_text(constant.type), lanes);
}

std::string argument_text(const Plan& plan, const LaunchArgument& argument) {
    return by_kind(
        argument, [&](const BufferArgument& buffer) { return plan.buffers[buffer.index].name; },
        [&](const ScalarArgument& scalar) { return plan.scalars[scalar.index].name; },
        [](const ConstantArgument& constant) { return constant_text(constant); },
        [](const LocalArgument& local) { return fmt::format("local({})", local.size_bytes); },
        [](const NullArgument&) { return std::string("null"); },
        [](const SamplerArgument& sampler) { return sampler.name; });
}

void print_plan(const Json& result, const Arguments& /*arguments*/) {
    const Plan plan = result.at("plan");
    say(fmt::format("{} on {}", bold(subject_text(result)), device_text(result.at("device"))));
    Table table({"", ""});
    table.add({result.at("source"), values_text(result.at("config"))});
    for (const auto& buffer : plan.buffers) {
        table.add(
            {to_text(buffer.role), fmt::format("{}, {}{}", buffer_text(buffer),
                                               bytes_text(static_cast<double>(buffer.size_bytes())),
                                               buffer.clear ? ", cleared" : "")});
    }
    for (const auto& scalar : plan.scalars) {
        const auto value = constant_text({scalar.type, scalar.lanes});
        table.add({"scalar", fmt::format("{} = {}", scalar.name, value)});
    }
    auto shown = plan.programs.size();
    for (const auto& launch : plan.launches) {
        const auto& program = plan.programs[launch.program];
        const auto options = build_line(program.defines, program.options);
        if (std::exchange(shown, launch.program) != launch.program && !options.empty())
            table.add({"options", options});
        std::vector<std::string> words;
        words.reserve(launch.arguments.size());
        for (const auto& argument : launch.arguments)
            words.push_back(argument_text(plan, argument));
        table.add(
            {"launch",
             fmt::format("{}({}), global {}{}{}{}{}", launch.kernel, fmt::join(words, ", "),
                         fmt::join(launch.global, " x "), launch.local.empty() ? "" : ", local ",
                         fmt::join(launch.local, " x "), launch.offset.empty() ? "" : ", offset ",
                         fmt::join(launch.offset, ", "))});
        if (launch.shared_bytes > 0)
            table.add({"shared", fmt::format("{} bytes", launch.shared_bytes)});
    }
    table.print("  ");
    for (const auto& note : result.at("notes"))
        say(fmt::format("note: {}", printable(note.get<std::string>())));
}

}  // namespace

Command plan_command() {
    return {
        .name = "plan",
        .topic = Topic::tuning,
        .summary = "Show what a Config would build, allocate and launch",
        .usage = "KERNEL [NAME=VALUE..]",
        .least_words = 1,
        .most_words = any_number,
        .details =
            "The Config is the default one, with the changes of --set. Nothing is run, "
            "and a built-in or a "
            ".toml file needs no daemon. With --json the Plan comes whole, for a program in any "
            "language to run.",
        .options = {set_option(),
                    in_option(),
                    device_option(),
                    {.name = "cubin",
                     .help = "with --json, build a CUDA Plan and add each program's machine code"}},
        .examples = {"ktune plan reduce n=1e6 --set tpb=64", "ktune plan my_kernel.toml --json"},
        .run = run_plan,
        .print = print_plan};
}

}  // namespace ktune::cli
