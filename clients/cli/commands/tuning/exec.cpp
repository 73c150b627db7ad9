#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "clients/cli/capture/layered_run.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"

namespace ktune::cli {
namespace {

Json sides_json(const capture::Extent& extent) {
    const auto sides = capture::sides_of(extent);
    return sides.empty() ? Json() : Json(sides);
}

Json applied_row(const capture::TallyRow& row) {
    const auto launches = row.launches.load();
    const auto changed = row.changed.load();
    auto reason = row.reason.text();
    if (reason.empty() && changed < launches) reason = "the driver refused the tuned local size";
    return {{"name", row.kernel.text()},
            {"kernel", row.spec.text()},
            {"global", sides_json(row.global)},
            {"local", sides_json(row.local)},
            {"tuned_local", sides_json(changed == 0 ? row.local : row.tuned_local)},
            {"launches", launches},
            {"changed", changed},
            {"saved_us", row.saved_us * static_cast<double>(changed)},
            {"reason", reason.empty() ? Json() : Json(reason)}};
}

Json run_exec(const Arguments& arguments) {
    require_program(arguments, "exec");
    const auto run =
        run_under_layer(arguments, {.counts = arguments.has("report") || arguments.has("json")});
    std::vector<Json> kernels;
    double saved_us = 0;
    for (const auto& row : run.rows()) {
        if (row.launches == 0) continue;
        saved_us += kernels.emplace_back(applied_row(row)).at("saved_us").get<double>();
    }
    std::ranges::stable_sort(
        kernels, [](const Json& a, const Json& b) { return a.at("saved_us") > b.at("saved_us"); });
    return {{"status", run.status}, {"kernels", kernels}, {"saved_us", saved_us}};
}

void print_exec(const Json& result, const Arguments& arguments) {
    if (!arguments.has("report")) return;
    // Standard output is the program's, and may be a pipe to another.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Table table({"kernel", "global", ">launches", "local", ">saved", "left, as"});
    double launches = 0;
    double changed = 0;
    for (const auto& kernel : result.at("kernels")) {
        const bool is_changed = kernel.at("changed") != 0;
        table.add({kernel.at("name"), sides_text(kernel.at("global")),
                   count_text(kernel.at("launches")),
                   sides_text(kernel.at("local")) +
                       (is_changed ? " -> " + sides_text(kernel.at("tuned_local")) : ""),
                   is_changed ? time_text(kernel.at("saved_us")) : "",
                   has_field(kernel, "reason") ? kernel["reason"].get<std::string>() : ""});
        launches += kernel.at("launches").get<double>();
        changed += kernel.at("changed").get<double>();
    }
    table.print();
    const auto saved =
        changed > 0 ? ", which saved " + time_text(result.at("saved_us")) + " by the races' figures"
                    : "";
    say(fmt::format("\nChanged {} of {} launches{}.", count_text(changed), count_text(launches),
                    saved));
}

}  // namespace

Command exec_command() {
    return {.name = "exec",
            .topic = Topic::tuning,
            .summary = "Run an OpenCL program with the tuned local sizes of its captured kernels",
            .usage = "-- PROGRAM [ARG..]",
            .most_words = any_number,
            .passes_on = true,
            .details =
                "A launch is changed only if its source, options, sizes and device model are those "
                "of a Spec from `ktune capture` that has been tuned. Nothing but its local size "
                "changes, and if the driver refuses that, the launch runs as the program meant it. "
                "No daemon is needed.\n"
                "The exit status is the program's. With --json, its output goes to standard error.",
            .options = {{.name = "report",
                         .help = "end with what was changed and what was left, on standard error"},
                        system_loader_option()},
            .examples = {"ktune exec -- python3 simulate.py", "ktune exec --report -- ./viewer"},
            .run = run_exec,
            .print = print_exec,
            .status = program_status};
}

}  // namespace ktune::cli
