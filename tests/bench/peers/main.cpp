// Runs the built-ins' Problems through ktune and through other libraries, in one process, checked
// and timed alike.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/local/worker.hpp"
#include "clients/cli/local/workloads.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tests/bench/peers/cuda.hpp"
#include "tests/bench/peers/loops.hpp"
#include "tests/bench/peers/opencl.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/plan/json.hpp"

namespace ktune {
namespace {

cli::Command peers_command() {
    auto options = cli::bench_options();
    options.push_back(cli::set_option());
    options.push_back({.name = "skip",
                       .value = "PEER",
                       .help = "leave a peer out",
                       .choices = {"boost", "clblast", "cuda", "loops"},
                       .repeats = true});
    return {.name = "bench", .most_words = cli::any_number, .options = options};
}

/// One result for each contender: its `name`, and its median `time_us` and `least_us`, or its
/// `fault`.
Json compare(std::vector<Contender> contenders, const Workload& workload) {
    auto results = Json::array();
    std::erase_if(contenders, [&](const Contender& contender) {
        const auto fault = find_fault(contender, workload);
        if (!fault.empty()) results.push_back({{"name", contender.name}, {"fault", fault}});
        return !fault.empty();
    });
    const auto times = race(contenders, 11);
    for (std::size_t i = 0; i < contenders.size(); ++i) {
        results.push_back({{"name", contenders[i].name},
                           {"time_us", times[i].median_us},
                           {"least_us", times[i].least_us}});
    }
    return results;
}

Json run_case(const cli::BenchCase& item, const Config& config, const Device& device,
              cl_context context, const cli::Arguments& arguments) {
    const auto& spec = *item.spec;
    const auto domain = make_domain(spec, item.problem, device);
    if (const auto why = objection(domain, config)) throw InputError(*why);
    const auto usual = default_config(domain);
    const auto plan = make_plan(spec, item.problem, device, usual);
    OpenclMemory memory(context, find_device(device.identity), plan);
    Workload workload{.kernel = spec.name,
                      .problem = item.problem,
                      .plan = plan,
                      .checks = make_checks(spec, item.problem, device, usual)};
    const auto fixture = make_fixture(spec, item.problem, device, usual, {});
    make_inputs(workload, fixture, memory.contender("set-up", fixture.setup));
    compute_expected(workload);

    std::vector contenders{memory.contender("ktune", make_plan(spec, item.problem, device, config)),
                           memory.contender("ktune default", plan)};
    const auto add = [&, skipped = arguments.all("skip")](const char* peer, const auto& find) {
        if (std::ranges::count(skipped, peer) > 0) return;
        std::ranges::move(find(), std::back_inserter(contenders));
    };
    add("boost", [&] { return boost_compute_contenders(workload, memory); });
    if (device.type == "cpu") add("loops", [&] { return loop_contenders(workload); });
#ifdef KTUNE_WITH_CLBLAST
    add("clblast", [&] { return clblast_contenders(workload, memory); });
#endif
#ifdef KTUNE_WITH_CUDA
    add("cuda", [&] { return cuda_contenders(workload, device.identity.name); });
#endif
    return {{"kernel", spec.name},
            {"problem", item.problem},
            {"device", device.identity.name},
            {"config", config},
            {"metrics", make_metrics(spec, item.problem, device, config)},
            {"results", compare(std::move(contenders), workload)}};
}

void print_case(const Json& row) {
    fmt::print("{}: {}\n", cli::subject_text(row), cli::values_text(row.at("config")));
    cli::Table table({"", ">", ">", ""});
    for (const auto& result : row.at("results")) {
        if (result.contains("fault")) {
            table.add({result.at("name"), "", "", result.at("fault")});
        } else {
            const double time_us = result.at("time_us");
            table.add({result.at("name"), cli::time_text(time_us),
                       cli::rate_text(row.at("metrics"), time_us), ""});
        }
    }
    table.print("    ");
}

/// Returns whether all of ktune's own results were right.
bool run_peers(const cli::Arguments& arguments) {
    const auto device = cli::Worker().choose_device(arguments, Language::opencl);
    const auto cases = cli::bench_cases(arguments.words, device);
    auto daemon = cli::Daemon::start();
    std::vector<Config> configs;
    for (const auto& item : cases) {
        auto config = cli::read_values(arguments.all("set"));
        config.merge(cli::tuned_answer(daemon, item, device, arguments).at("config").get<Config>());
        configs.push_back(config);
    }

    auto* const id = find_device(device.identity);
    const auto context =
        create_handle("making a context", clCreateContext, nullptr, 1, &id, nullptr, nullptr);
    bool right = true;
    for (std::size_t i = 0; i < cases.size(); ++i) {
        const auto row = run_case(cases[i], configs[i], device, context.get(), arguments);
        arguments.has("json") ? fmt::print("{}\n", row.dump()) : print_case(row);
        std::fflush(stdout);
        right &= std::ranges::none_of(row.at("results"), [](const Json& result) {
            return result.contains("fault") && result.value("name", "").starts_with("ktune");
        });
    }
    return right;
}

}  // namespace
}  // namespace ktune

int main(int argc, char** argv) {
    try {
        const auto arguments =
            ktune::cli::parse_arguments(ktune::peers_command(), {argv + 1, argv + argc});
        if (!arguments.has("help")) return ktune::run_peers(arguments) ? 0 : 1;
        fmt::print(
            "usage: ./dev bench [KERNEL..] [NAME=VALUE..] [--budget N|TIME] [--no-tune] [--device "
            "D]\n"
            "                   [--set PARAM=VALUE].. [--skip boost|clblast|cuda|loops].. "
            "[--json]\n");
    } catch (const std::exception& error) {
        ktune::cli::tell(error.what());
        return 1;
    }
}
