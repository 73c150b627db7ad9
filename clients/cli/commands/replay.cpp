#include "tuner/search/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "db/formats/recorded_space.hpp"
#include "tuner/base/error.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

constexpr std::int64_t most_replay_seeds = 10'000;

Json run_replay(const Arguments& arguments) {
    const std::int64_t seeds = arguments.whole("seeds", 1).value_or(20);
    if (seeds > most_replay_seeds) {
        throw InputError(fmt::format("--seeds may be {} at most", most_replay_seeds), "limit");
    }
    SearchOptions options{.strategy = arguments.text("strategy").value_or("auto"),
                          .seed = static_cast<std::uint64_t>(arguments.whole("seed").value_or(0)),
                          .budget = arguments.whole("budget", 1)};
    const Recording recording(read_recorded_space(arguments.words.front()));
    for (const std::string& path : arguments.all("history")) {
        const History& history = options.histories.emplace_back(read_recorded_space(path));
        const auto shared = [&](const Param& param) {
            return history.front().config.contains(param.name);
        };
        if (std::ranges::none_of(recording.space().params(), shared)) {
            throw InputError(
                fmt::format("{} shares no param with {}, so it cannot guide the search", path,
                            arguments.words.front()));
        }
    }

    std::vector<double> curve;  // A run that has ended keeps its last score.
    std::vector<double> scores;
    double trials = 0;
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < seeds; ++i, ++options.seed) {
        const auto strategy = make_strategy(recording.space(), options);
        const std::vector<double> run = replay(recording, *strategy, options.budget);
        curve.resize(std::max(curve.size(), run.size()), curve.empty() ? 0 : curve.back());
        for (std::size_t t = 0; t < curve.size(); ++t) curve[t] += run[std::min(t, run.size() - 1)];
        scores.push_back(run.back());
        trials += static_cast<double>(run.size());
    }
    const std::chrono::duration<double, std::micro> spent =
        std::chrono::steady_clock::now() - start;
    for (double& sum : curve) sum /= static_cast<double>(seeds);

    return {{"score", curve.back()},
            {"scores", scores},
            {"curve", curve},
            {"strategy", strategy_name(recording.space(), options)},
            {"seeds", seeds},
            {"trials", trials / static_cast<double>(seeds)},
            {"space_size", static_cast<std::int64_t>(recording.space().size())},
            {"optimum", recording.optimum()},
            {"ask_us", spent.count() / trials}};
}

void print_replay(const Json& result, const Arguments& /*arguments*/) {
    const Json& optimum = result.at("optimum");
    const auto scores = result.at("scores").get<std::vector<double>>();
    fmt::print("{}  {} after {}, mean of {} (worst {:.3f})\n",
               bold(fmt::format("score {:.3f}", result.at("score").get<double>())),
               result.at("strategy").get<std::string>(),
               count_text(std::round(result.at("trials").get<double>()), "Trial"),
               count_text(result.at("seeds"), "seed"), std::ranges::min(scores));

    Table table({"", ""});
    table.add({"Space", count_text(result.at("space_size"), "Config")});
    table.add(
        {"optimum", time_text(optimum.at("time_us")) + "  " + values_text(optimum.at("config"))});
    const Json& curve = result.at("curve");
    for (std::size_t trials = 25; trials < curve.size(); trials *= 2) {
        table.add({fmt::format("after {}", trials),
                   fmt::format("{:.3f}", curve[trials - 1].get<double>())});
    }
    table.print("  ");
}

}  // namespace

Command replay_command() {
    return {
        .name = "replay",
        .topic = Topic::files,
        .summary = "Score a strategy on a recorded Space, with no device",
        .usage = "FILE",
        .least_words = 1,
        .most_words = 1,
        .details =
            "FILE is a Kernel Tuner cache, T4 results, an export of one Problem, or CSV. "
            "A CSV file has a row for each Config: a column for each param, and `time_ms` (or "
            "`time_s`, `time_us`, `time_ns`), which is empty where the Config failed. The first "
            "row is the default.\n"
            "The score is the optimum's time over the best time found, as a mean over the seeds.",
        .options = {{"budget", "N",
                     "Trials for each seed (default: until the search stops itself)"},
                    {"strategy", "NAME", "How to search (default: auto)", strategy_names()},
                    {"seeds", "N", "How many times to search (default: 20)"},
                    {"seed", "N", "The first seed (default: 0)"},
                    {.name = "history",
                     .value = "FILE",
                     .help = "Warm-start from another recording, the most alike first",
                     .repeats = true}},
        .examples =
            {"ktune replay convolution-A100.csv --budget 100",
             "ktune replay convolution-A100.csv --budget 25 --history convolution-A4000.csv"},
        .run = run_replay,
        .print = print_replay};
}

}  // namespace ktune::cli
