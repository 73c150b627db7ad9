#include <fmt/core.h>
#include <set>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/heat_map.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "clients/cli/terminal/width.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

constexpr std::size_t leaders_shown = 5;

Json run_show(const Arguments& arguments) {
    auto daemon = Daemon::start();
    return daemon.call("show", request_params(daemon, arguments));
}

/// Takes the param with this name out of `params`, or with no name the first of them.
Param take_axis(std::vector<Param>& params, const std::optional<std::string>& name) {
    const auto found = name ? std::ranges::find(params, *name, &Param::name) : params.begin();
    if (found != params.end()) {
        auto param = std::move(*found);
        params.erase(found);
        return param;
    }
    if (!name) return {};
    std::vector<std::string> names;
    names.reserve(params.size());
    for (const auto& param : params) names.push_back(param.name);
    throw InputError(
        fmt::format("no param \"{}\" is left to draw{}", *name, suggest(*name, names)));
}

/// The rows and the columns: those that were named, else the params with the most values.
std::pair<Param, Param> choose_axes(const Json& shown, const Arguments& arguments) {
    std::vector<Param> params;
    for (const auto& param : shown.at("params")) {
        params.push_back({param.at("name"), param.at("values")});
    }
    std::stable_sort(params.begin(), params.end(), [](const Param& a, const Param& b) {
        return a.values.size() > b.values.size();
    });
    Param columns;
    if (arguments.has("columns")) columns = take_axis(params, arguments.text("columns"));
    auto rows = take_axis(params, arguments.text("rows"));
    if (columns.name.empty()) columns = take_axis(params, std::nullopt);
    if (rows.name.empty()) std::swap(rows, columns);
    return {rows, columns};
}

/// The Answer is the best only if it won at this very Problem.
MarkedConfig marked_answer(const Json& answer) {
    const std::string source = answer.at("source");
    const bool won = source == "tuned" || source == "stale";
    return {answer.at("config").get<Config>(), won ? "best" : source == "pinned" ? "pin" : ""};
}

/// The default Config, or null if no race has timed it. Other tuners' files name none.
Json raced_default(const Json& shown) {
    return has_field(shown.at("race"), "default_time_us") ? shown.at("default_config") : Json();
}

std::string role_text(const Json& config, const Json& shown) {
    const bool is_default = config == shown.at("default_config");
    if (config != shown.at("answer").at("config")) return is_default ? "default" : "";
    return is_default ? "default, served" : "served";
}

void print_leaders(std::vector<Trial> trials, const Json& shown, bool all) {
    std::erase_if(trials, [](const Trial& trial) { return trial.status != Status::ok; });
    std::stable_sort(trials.begin(), trials.end(),
                     [](const Trial& a, const Trial& b) { return a.time_us < b.time_us; });
    // What no Trial takes any of gets no column.
    std::set<std::string> taken;
    for (const auto& trial : trials) {
        for (const auto& [name, amount] : trial.resources) {
            if (amount > 0 || trial.resources.contains("registers")) taken.insert(name);
        }
    }
    const auto told = [&](const Trial& trial, const std::string& name) -> std::string {
        if (!taken.contains(name) || !trial.resources.contains(name)) return "";
        const auto amount = trial.resources.at(name);
        return name == "registers" || amount == 0 ? std::to_string(amount)
                                                  : bytes_text(static_cast<double>(amount));
    };
    Table table({">rank", ">time", ">rate", ">registers", ">spills", ">shared", "Config", ""});
    for (std::size_t rank = 1; rank <= trials.size(); ++rank) {
        const auto& trial = trials[rank - 1];
        const Json config = trial.config;
        const auto role = role_text(config, shown);
        if (!all && rank > leaders_shown && role.empty()) continue;
        table.add({std::to_string(rank), time_text(trial.time_us),
                   rate_text(shown.value("metrics", Json()), trial.time_us),
                   told(trial, "registers"), told(trial, "spilled_bytes"),
                   told(trial, "shared_bytes"), config_text(config, raced_default(shown)), role});
    }
    if (!trials.empty()) say("\nThe fastest Trials of the search:");
    table.print("  ");
}

void print_race(const Race& race, const Json& shown) {
    // The fastest Trial of a Study or of another tuner's file wins with no second timing.
    if (race.entries.size() == 1 || race.checked_against == "client") return;
    Table table({">place", ">time", ">rate", "Config", ""});
    std::size_t place = 0;
    for (const auto& entry : race.entries) {
        const Json config = entry.config;
        table.add({std::to_string(++place), time_text(entry.time_us),
                   rate_text(shown.at("metrics"), entry.time_us),
                   config_text(config, raced_default(shown)), role_text(config, shown)});
    }
    say("\nThe race, which timed the leaders again side by side to name the winner:");
    table.print("  ");
}

void print_launches(const Race& race) {
    if (race.launches.empty()) return;
    Table table({"the winner's launches", ">share"});
    for (const auto& launch : race.launches)
        table.add({launch.kernel, fmt::format("{:.0f}%", 100 * launch.share)});
    fmt::print("\n");
    table.print("  ");
}

void print_failures(const std::vector<Trial>& trials, bool all) {
    constexpr std::size_t evidence_shown = 300;
    std::set<Status> seen;
    for (const auto& trial : trials) {
        if (trial.status == Status::ok || (!seen.insert(trial.status).second && !all)) continue;
        say(fmt::format("\n  {} {}", bold(to_text(trial.status) + ':'),
                        printable(to_text(trial.config))));
        auto evidence = printable(boost::trim_copy(trial.evidence));
        if (!all && !is_wide()) evidence = shortened(evidence, evidence_shown);
        boost::replace_all(evidence, "\n", "\n    ");
        if (!evidence.empty()) say(fmt::format("    {}", evidence));
    }
}

void print_show(const Json& shown, const Arguments& arguments) {
    const auto [rows, columns] = choose_axes(shown, arguments);
    const std::vector<Trial> trials = shown.at("trials");
    say(fmt::format("{} on {}", bold(subject_text(shown)), device_text(shown.at("device"))));
    if (has_field(shown, "trials_of")) {
        say(fmt::format("Measured on an earlier release's code, {}.",
                        printable(shown["trials_of"].get<std::string>())));
    }
    std::map<std::string, int> counts;
    for (const auto& trial : trials) ++counts[to_text(trial.status)];
    if (trials.empty()) {
        say("There are no Trials of this Problem. `ktune list` shows what is tuned.");
    } else {
        say(fmt::format("{}: {}\n", count_text(trials.size(), "Trial"), counts_text(counts)));
        if (!rows.name.empty())
            print_heat_map(trials, rows, columns, marked_answer(shown.at("answer")));
    }
    print_leaders(trials, shown, arguments.has("all"));
    if (has_field(shown, "race")) {
        const Race race = shown.at("race");
        print_race(race, shown);
        print_launches(race);
    }
    say("\nThe Answer, which programs are served:");
    print_answer(shown.at("answer"), "  ");
    print_failures(trials, arguments.has("all"));
}

}  // namespace

Command show_command() {
    return {
        .name = "show",
        .topic = Topic::answers,
        .summary = "Draw a Problem's Trials as a heat map, with its race and Answer",
        .usage = "KERNEL [NAME=VALUE..]",
        .least_words = 1,
        .most_words = any_number,
        .details =
            "The map is over the two params with the most values, and `best` marks the cell of "
            "the winner that is served. Below it stand the fastest Trials, with their registers, "
            "spills and shared memory where the driver tells. The race follows, whose winner "
            "need not have had the fastest Trial, and each launch's share of the winner's time. "
            "Last come the Answer, and one failed Trial of each status with its evidence.",
        .options = {{.name = "rows", .value = "PARAM", .help = "the param down the map"},
                    {.name = "columns", .value = "PARAM", .help = "the param across the map"},
                    {.name = "all", .help = "list every Trial, with all its evidence"},
                    device_option()},
        .examples = {"ktune show reduce n=2^22 --rows tpb --columns vpt"},
        .run = run_show,
        .print = print_show};
}

}  // namespace ktune::cli
