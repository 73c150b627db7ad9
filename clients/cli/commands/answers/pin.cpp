#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

/// Moves the NAME=VALUE words that name params from the Problem to the Config.
void move_params_to_config(Daemon& daemon, Json& params) {
    const bool by_id = params.contains("spec");
    const auto known = daemon.call("kernels");
    for (const auto& kernel : known.at("kernels")) {
        if (kernel.at(by_id ? "spec" : "name") != params.at(by_id ? "spec" : "kernel")) continue;
        for (const auto& param : kernel.at("params")) {
            const std::string name = param.at("name");
            if (!params["problem"].contains(name)) continue;
            if (params["config"].contains(name))
                throw InputError(name + " is given more than once");
            params["config"][name] = params["problem"][name];
            params["problem"].erase(name);
        }
    }
}

Json run_pin(const Arguments& arguments) {
    auto daemon = Daemon::start();
    auto params = request_params(daemon, arguments, Naming::take);
    params["config"] = read_values(arguments.all("set"));
    move_params_to_config(daemon, params);
    return daemon.call("pin", params);
}

void print_pin(const Json& answer, const Arguments& /*arguments*/) {
    print_answer(answer);
}

Json run_forget(const Arguments& arguments) {
    auto daemon = Daemon::start();
    auto params = filter_params(daemon, arguments);
    params["pins"] = arguments.has("pins");
    return daemon.call("forget", params);
}

void print_forget(const Json& gone, const Arguments& /*arguments*/) {
    fmt::print("Forgot {}, {} and {}.\n", count_text(gone.at("trials"), "Trial"),
               count_text(gone.at("answers"), "Answer"), count_text(gone.at("pins"), "pin"));
}

}  // namespace

Command pin_command() {
    return {.name = "pin",
            .topic = Topic::answers,
            .summary = "Serve a Config of your choice, whatever is measured",
            .usage = "KERNEL [NAME=VALUE..]",
            .least_words = 1,
            .most_words = any_number,
            .details =
                "Params may stand among the NAME=VALUE words, or after --set. Those left out "
                "keep their values in the present Answer. `ktune forget --pins` undoes it.",
            .options = {set_option(), device_option()},
            .examples = {"ktune pin reduce n=1e6 --set tpb=64 --set vpt=4"},
            .run = run_pin,
            .print = print_pin};
}

Command forget_command() {
    return {.name = "forget",
            .topic = Topic::answers,
            .summary = "Delete a kernel's Trials, Answers and pins",
            .usage = "KERNEL [NAME=VALUE..]",
            .least_words = 1,
            .most_words = any_number,
            .details = "With no NAME=VALUE, those of every Problem go.",
            .options = {{.name = "pins", .help = "delete the pins alone"}, device_filter_option()},
            .examples = {"ktune forget reduce n=1e6", "ktune forget reduce --pins"},
            .run = run_forget,
            .print = print_forget};
}

}  // namespace ktune::cli
