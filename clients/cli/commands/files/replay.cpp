#include "tuner/search/replay.hpp"

#include <fmt/core.h>
#include <array>
#include <map>
#include <utility>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "db/formats/recorded_space.hpp"
#include "tuner/base/error.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

constexpr std::int64_t most_replay_seeds = 10'000;
constexpr std::int64_t most_replay_builders = 256;

/// The scores whose times are printed.
constexpr std::array replay_marks{0.8, 0.9, 0.95, 0.99};

/// Pairs of the seconds and the mean score from then on. `gains` has what the seeds gained when.
Json timeline_of(const std::map<double, double>& gains, std::int64_t seeds) {
    auto timeline = Json::array();
    double sum = 0;
    for (const auto& [time_s, gain] : gains) {
        sum += gain;
        timeline.push_back({time_s, std::min(sum / static_cast<double>(seeds), 1.0)});
    }
    return timeline;
}

RecordedSpace read_with_notes(const std::string& path) {
    auto recorded = read_recorded_space(path);
    for (const auto& note : recorded.notes) tell("note: " + wrapped(printable(note), 6));
    return recorded;
}

Json run_replay(const Arguments& arguments) {
    const std::int64_t seeds = arguments.whole("seeds", 1).value_or(20);
    if (seeds > most_replay_seeds) {
        throw InputError(fmt::format("--seeds may be {} at most", most_replay_seeds), "limit");
    }
    SearchOptions options{.strategy = arguments.text("strategy").value_or("auto"),
                          .seed = static_cast<std::uint64_t>(arguments.whole("seed").value_or(0)),
                          .budget = arguments.whole("budget", 1)};
    const std::int64_t builders = arguments.whole("builders", 1).value_or(0);
    if (builders > most_replay_builders) {
        throw InputError(fmt::format("--builders may be {} at most", most_replay_builders),
                         "limit");
    }
    auto recorded = read_with_notes(arguments.words.front());
    if (builders > 0 && recorded.builds_s.empty()) {
        throw InputError(
            fmt::format("{} has no build times; --builders needs CSV with a build_s column",
                        arguments.words.front()));
    }
    const Recording recording(recorded.trials, std::move(recorded.builds_s));
    for (const std::string& path : arguments.all("history")) {
        const History& history = options.histories.emplace_back(read_with_notes(path).trials);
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
    std::map<double, double> gains;
    double trials = 0;
    double time_s = 0;
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < seeds; ++i, ++options.seed) {
        const auto run = replay(recording, options, builders);
        curve.resize(std::max(curve.size(), run.size()), curve.empty() ? 0 : curve.back());
        for (std::size_t t = 0; t < curve.size(); ++t) {
            curve[t] += run[std::min(t, run.size() - 1)].score;
        }
        double score = 0;
        for (const ReplayStep& step : run) {
            if (step.score > score) gains[step.time_s] += step.score - score;
            score = step.score;
        }
        scores.push_back(score);
        time_s += run.back().time_s;
        trials += static_cast<double>(run.size());
    }
    const std::chrono::duration<double, std::micro> spent =
        std::chrono::steady_clock::now() - start;
    for (double& sum : curve) sum /= static_cast<double>(seeds);

    Json result{{"score", curve.back()},
                {"scores", scores},
                {"curve", curve},
                {"strategy", strategy_name(recording.space(), options)},
                {"seeds", seeds},
                {"trials", trials / static_cast<double>(seeds)},
                {"space_size", static_cast<std::int64_t>(recording.space().size())},
                {"optimum", recording.optimum()},
                {"ask_us", spent.count() / trials}};
    if (builders > 0) {
        result["builders"] = builders;
        result["seconds"] = time_s / static_cast<double>(seeds);
        result["timeline"] = timeline_of(gains, seeds);
    }
    return result;
}

void print_replay(const Json& result, const Arguments& /*arguments*/) {
    const Json& optimum = result.at("optimum");
    const auto scores = result.at("scores").get<std::vector<double>>();
    say(fmt::format("{}  {} after {}, mean of {} (worst {:.3f})",
                    bold(fmt::format("score {:.3f}", result.at("score").get<double>())),
                    result.at("strategy").get<std::string>(),
                    count_text(std::round(result.at("trials").get<double>()), "Trial"),
                    count_text(result.at("seeds"), "seed"), std::ranges::min(scores)));

    Table table({"", ""});
    table.add({"Space", count_text(result.at("space_size"), "Config")});
    table.add(
        {"optimum", time_text(optimum.at("time_us")) + "  " + values_text(optimum.at("config"))});
    const Json& curve = result.at("curve");
    for (std::size_t trials = 25; trials < curve.size(); trials *= 2) {
        table.add({fmt::format("after {}", trials),
                   fmt::format("{:.3f}", curve[trials - 1].get<double>())});
    }
    if (result.contains("timeline")) {
        const Json& timeline = result.at("timeline");
        table.add({"takes", fmt::format("{:.1f} s with {}", result.at("seconds").get<double>(),
                                        count_text(result.at("builders"), "builder"))});
        for (const double mark : replay_marks) {
            const auto reached =
                std::find_if(timeline.begin(), timeline.end(),
                             [&](const Json& at) { return at.at(1).get<double>() >= mark; });
            table.add({fmt::format("score {:.2f}", mark),
                       reached == timeline.end()
                           ? "not reached"
                           : fmt::format("after {:.1f} s", reached->at(0).get<double>())});
        }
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
            "FILE is CSV, or any file of one Problem's results that `ktune import` reads. "
            "A CSV file has a row for each Config: a column for each param, and `time_ms` (or "
            "`time_s`, `time_us`, `time_ns`), which is empty where the Config failed. The first "
            "row is the default, and measured columns are left out.\n"
            "The score is the optimum's time over the best time found, as a mean over the seeds. "
            "With --builders it is also given against seconds, which are simulated from a "
            "`build_s` column.",
        .options = {{"budget", "N",
                     "Trials for each seed (default: until the search stops itself)"},
                    {"strategy", "NAME", "How to search (default: auto)", strategy_names()},
                    {"seeds", "N", "How many times to search (default: 20)"},
                    {"seed", "N", "The first seed (default: 0)"},
                    {"builders", "N", "Simulate a Job with so many builders, and give its seconds"},
                    {.name = "history",
                     .value = "FILE",
                     .help = "Warm-start from another recording, the most alike first",
                     .repeats = true}},
        .examples =
            {"ktune replay convolution-A100.csv --budget 100",
             "ktune replay convolution-A100.csv --budget 25 --history convolution-A4000.csv",
             "ktune replay convolution-A100.csv --budget 200 --builders 15"},
        .run = run_replay,
        .print = print_replay};
}

}  // namespace ktune::cli
