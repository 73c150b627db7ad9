#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/local/worker.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

/// Made ahead of the run, which may be long.
Json output_folder(const Arguments& arguments) {
    const auto folder = arguments.text("out");
    if (!folder) return {};
    std::error_code error;
    std::filesystem::create_directories(*folder, error);
    if (!error && access(folder->c_str(), W_OK) != 0) error = {errno, std::generic_category()};
    if (error) throw InputError(fmt::format("--out {}: {}", *folder, error.message()));
    return *folder;
}

Json served_answer(const std::string& kernel, const Spec& spec, const Problem& problem,
                   const Device& device) {
    auto daemon = Daemon::start();
    Json params{{"problem", problem}, {"device", device.identity}, {"queue", false}};
    if (is_spec_path(kernel)) {
        params["spec"] = register_spec(daemon, spec);
    } else {
        params["kernel"] = kernel;
    }
    return daemon.call("get", params);
}

std::string script_python(const Spec& spec) {
    return spec.host.empty() ? "" : Daemon::start().call("hello").value("python", "python3");
}

Json run_run(const Arguments& arguments) {
    const auto& kernel = arguments.words.front();
    const auto spec = find_spec(kernel);
    const auto inputs = read_inputs(arguments);
    const auto problem = canonical_problem(spec, read_problem(arguments), inputs);
    const auto changes = read_values(arguments.all("set"));

    const double limit_s = arguments.seconds("timeout").value_or(60);
    Worker worker(limit_s);
    const auto device = worker.open(arguments, spec.language);
    require_fit(spec, problem, device);
    const auto answer = served_answer(kernel, spec, problem, device);
    const auto config = change_config(spec.params, answer.at("config"), changes);
    if (const auto reason = objection(make_domain(spec, problem, device), config)) {
        throw InputError(*reason);
    }

    const auto outcome = worker.call({{"method", "run"},
                                      {"files", spec.files},
                                      {"problem", problem},
                                      {"inputs", inputs},
                                      {"config", config},
                                      {"python", script_python(spec)},
                                      {"script_limit_s", limit_s},
                                      {"out", output_folder(arguments)}});
    if (outcome.at("status") != "ok") {
        throw Error(fmt::format("{} with {} is {}: {}", spec.name, to_text(config),
                                outcome.at("status").get<std::string>(),
                                outcome.at("evidence").get<std::string>()));
    }
    return {{"kernel", spec.name},
            {"problem", problem},
            {"device", device.identity},
            {"config", config},
            {"source", changes.empty() ? answer.at("source") : Json("set")},
            {"time_us", outcome.at("time_us")},
            {"files", outcome.at("files")}};
}

void print_run(const Json& result, const Arguments& /*arguments*/) {
    say(fmt::format("{} on {}", bold(subject_text(result)), device_text(result.at("device"))));
    Table table({"", ""});
    table.add({result.at("source"), values_text(result.at("config"))});
    table.add({"first run", time_text(result.at("time_us"))});
    for (const auto& path : result.at("files")) table.add({"wrote", path});
    table.print("  ");
}

}  // namespace

Command run_command() {
    return {.name = "run",
            .topic = Topic::tuning,
            .summary = "Run a kernel once, on your data or on generated inputs",
            .usage = "KERNEL [NAME=VALUE..]",
            .least_words = 1,
            .most_words = any_number,
            .details =
                "The Config is the one that `ktune get` gives, with the changes of --set. An input "
                "file fixes the sizes and the type that follow from it. Elements that the kernel "
                "does not write are 0. The outputs are not compared with a reference, but a write "
                "outside a buffer is an error.",
            .options = {set_option(),
                        in_option(),
                        {.name = "out",
                         .value = "DIR",
                         .help = "write each out and inout buffer to DIR/BUFFER.npy"},
                        {.name = "timeout",
                         .value = "TIME",
                         .help = "give up on a kernel that runs this long (default: 60s)"},
                        device_option()},
            .examples = {"ktune run reduce --in x=x.npy --out results",
                         "ktune run axpy n=1e6 --set tpb=64"},
            .run = run_run,
            .print = print_run};
}

}  // namespace ktune::cli
