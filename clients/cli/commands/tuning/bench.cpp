#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "clients/cli/local/worker.hpp"
#include "clients/cli/local/workloads.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "db/formats/csv.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

/// Throws Error unless the Config ran and was right.
Json outcome_if_ok(Worker& worker, const char* method, const Json& config) {
    auto outcome = worker.call({{"method", method}, {"config", config}});
    if (outcome.at("status") == "ok") return outcome;
    throw Error(fmt::format("{} is {}: {}", values_text(config), outcome.value("status", ""),
                            outcome.value("evidence", "")));
}

/// How many times faster `config` is than the default Config. They take turns, so that a drift of
/// the device's speed touches both.
double speedup_over(Worker& worker, const Json& by_default, const Json& config) {
    if (by_default == config) return 1;
    std::vector<double> ratios(7);
    for (auto& ratio : ratios) {
        const double default_us = outcome_if_ok(worker, "time", by_default).at("time_us");
        ratio = default_us / outcome_if_ok(worker, "time", config).at("time_us").get<double>();
    }
    std::ranges::sort(ratios);
    return ratios[ratios.size() / 2];
}

Json bench_figures(const BenchCase& item, const Device& device, const Config& config,
                   const Arguments& arguments) {
    const auto by_default = default_config(make_domain(*item.spec, item.problem, device));
    Worker worker;
    worker.open(arguments, Language::opencl);
    worker.call({{"method", "prepare"},
                 {"files", item.spec->files},
                 {"problem", item.problem},
                 {"default", by_default}});
    const auto outcome = outcome_if_ok(worker, "measure", config);
    const double time_us = outcome.at("time_us");
    const double plain_time_us = outcome.at("plain_time_us");
    const auto metrics = make_metrics(*item.spec, item.problem, device, config);
    const auto rate = [&](const char* metric) {
        return metrics.contains(metric) ? Json(metrics.at(metric) / time_us / 1e3) : Json();
    };
    return {{"time_us", time_us},
            {"gb_per_s", rate("bytes")},
            {"gflop_per_s", rate("flops")},
            {"speedup_over_default", speedup_over(worker, by_default, config)},
            {"plain_time_us", plain_time_us},
            {"speedup_over_plain", plain_time_us / time_us},
            {"error", outcome.at("error")}};
}

/// A Problem that fails has a `failure` in place of figures, and does not stop the others.
Json bench_row(Daemon& daemon, const BenchCase& item, const Device& device,
               const Arguments& arguments) {
    Json row{{"kernel", item.spec->name}, {"problem", item.problem}};
    try {
        const auto answer = tuned_answer(daemon, item, device, arguments);
        row.update({{"config", answer.at("config")}, {"source", answer.at("source")}});
        row.update(bench_figures(item, device, answer.at("config").get<Config>(), arguments));
    } catch (const RpcError& error) {
        if (error.kind == "cancelled" || error.code == ErrorCode::bad_input) throw;
        row["failure"] = error.what();
    } catch (const Error& error) {
        if (error.kind() != "failed") throw;
        row["failure"] = error.what();
    }
    return row;
}

/// In GB/s.
double copy_bandwidth(Daemon& daemon, const Device& device, const Arguments& arguments) {
    const auto copy = copy_case(device);
    auto timed = tuned_answer(daemon, copy, device, arguments);
    if (timed.at("source") != "tuned") {
        timed = bench_figures(copy, device, timed.at("config").get<Config>(), arguments);
    }
    return moved_bytes(copy, device) / timed.at("time_us").get<double>() / 1e3;
}

void print_bench_csv(const Json& results) {
    const std::vector<Value> columns{"kernel",
                                     "problem",
                                     "config",
                                     "source",
                                     "time_us",
                                     "gb_per_s",
                                     "gflop_per_s",
                                     "share_of_copy",
                                     "speedup_over_default",
                                     "plain_time_us",
                                     "speedup_over_plain",
                                     "error"};
    fmt::print("{}", csv_row(columns));
    for (const auto& row : results) {
        std::vector<Value> cells;
        for (const auto& column : columns) {
            const auto field = row.value(column.text(), Json());
            if (field.is_null()) {
                cells.emplace_back("");
            } else {
                cells.push_back(field.is_object() ? Value(values_text(field)) : field.get<Value>());
            }
        }
        fmt::print("{}", csv_row(cells));
    }
}

Json run_bench(const Arguments& arguments) {
    if (arguments.has("csv") && arguments.has("json")) {
        throw InputError("--csv does not go with --json");
    }
    const auto device = Worker().choose_device(arguments, Language::opencl);
    const auto cases = bench_cases(arguments.words, device);
    auto daemon = Daemon::start();
    const double copy_gb_per_s = copy_bandwidth(daemon, device, arguments);

    auto results = Json::array();
    for (const auto& item : cases) {
        tell(fmt::format("[{}/{}] {} {}", results.size() + 1, cases.size(), item.spec->name,
                         to_text(item.problem)));
        auto row = bench_row(daemon, item, device, arguments);
        if (has_field(row, "gb_per_s")) {
            row["share_of_copy"] = row["gb_per_s"].get<double>() / copy_gb_per_s;
        }
        results.push_back(row);
    }
    return {{"device", device.identity}, {"copy_gb_per_s", copy_gb_per_s}, {"results", results}};
}

std::vector<std::string> bench_cells(const Json& row) {
    auto problem = short_problem(find_spec(row.at("kernel")), row.at("problem").get<Problem>());
    problem.erase("dtype");
    const auto name = fmt::format("{} {}", row.value("kernel", ""), to_text(problem));
    if (row.contains("failure")) return {name, "failed", "", "", "", "", "", "", ""};
    const auto figure = [&](const char* field) {
        return has_field(row, field) ? figure_text(row[field]) : "";
    };
    const double error = row.at("error");
    return {name,
            time_text(row.at("time_us")),
            figure("gb_per_s"),
            figure("gflop_per_s"),
            fmt::format("{:.0f}%", 100 * row.value("share_of_copy", 0.0)),
            figure("speedup_over_default") + "x",
            figure("speedup_over_plain") + "x",
            error == 0 ? "0" : fmt::format("{:.0e}", error),
            row.at("source") == "tuned" ? "" : row.value("source", "")};
}

void print_bench(const Json& result, const Arguments& arguments) {
    const auto& results = result.at("results");
    if (arguments.has("csv")) {
        print_bench_csv(results);
    } else {
        say(fmt::format("{} copies {} GB/s", bold(device_text(result.at("device"))),
                        figure_text(result.at("copy_gb_per_s"))));
        std::vector<std::string> dtypes;
        const auto dtype_of = [](const Json& row) { return row.at("problem").value("dtype", ""); };
        for (const auto& row : results) {
            if (std::ranges::count(dtypes, dtype_of(row)) == 0) dtypes.push_back(dtype_of(row));
        }
        for (const auto& dtype : dtypes) {
            Table table({dtype, ">time", ">GB/s", ">GFLOP/s", ">of copy", ">vs default", ">vs C++",
                         ">error", "source"});
            for (const auto& row : results) {
                if (dtype_of(row) == dtype) table.add(bench_cells(row));
            }
            fmt::print("\n");
            table.print();
        }
    }
    for (const auto& row : results) {
        if (row.contains("failure")) tell(subject_text(row) + ": " + row.value("failure", ""));
    }
}

bool bench_failed(const Json& result) {
    return std::ranges::any_of(result.at("results"),
                               [](const Json& row) { return row.contains("failure"); });
}

}  // namespace

Command bench_command() {
    auto options = bench_options();
    options.push_back({.name = "csv", .help = "print comma-separated values"});
    return {.name = "bench",
            .topic = Topic::tuning,
            .summary = "Tune the built-ins, and show how fast they run",
            .usage = "[KERNEL..] [NAME=VALUE..]",
            .most_words = any_number,
            .details =
                "It takes the usual Problems of the named built-ins, or of all, in each dtype, and "
                "tunes those that are not tuned yet. NAME=VALUE changes them.\n"
                "`of copy` is the share of the bandwidth of the built-in `copy`, which data that "
                "fits a cache may pass. `vs C++` is the speed-up over a plain loop on one core of "
                "the host. `error` is the largest difference from the reference, over the largest "
                "expected value.",
            .options = options,
            .examples = {"ktune bench reduce dot", "ktune bench dtype=float --budget 3s",
                         "ktune bench axpy n=2^24 --csv"},
            .run = run_bench,
            .print = print_bench,
            .failed = bench_failed};
}

}  // namespace ktune::cli
