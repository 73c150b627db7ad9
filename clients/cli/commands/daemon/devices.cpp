#include <nlohmann/json.hpp>

#include "clients/cli/daemon/daemon.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/text.hpp"

namespace ktune::cli {
namespace {

Json run_devices(const Arguments& /*arguments*/) {
    return Daemon::start().call("devices", {{"refresh", true}});
}

void print_devices(const Json& result, const Arguments& /*arguments*/) {
    Table table({">#", "device", "type", ">units", ">memory", "fp64", "driver", ""});
    for (const auto& device : result.at("devices")) {
        table.add({device.at("index").dump(), device_text(device), device.at("type"),
                   device.at("compute_units").dump(), bytes_text(device.at("global_mem_size")),
                   device.at("fp64") ? "yes" : "no", device.at("driver"),
                   device.at("default") ? "default" : ""});
    }
    table.print();
}

}  // namespace

Command devices_command() {
    return {.name = "devices",
            .topic = Topic::daemon,
            .summary = "List the OpenCL and CUDA devices",
            .details = "`--device` takes a number from the first column, or a part of a name.",
            .examples = {"ktune devices"},
            .run = run_devices,
            .print = print_devices};
}

}  // namespace ktune::cli
