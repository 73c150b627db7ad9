#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <ctime>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/daemon.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/base/error.hpp"

namespace ktune::cli {
namespace {

Json run_prune(const Arguments& arguments) {
    Json params{{"dry_run", arguments.has("dry-run")}};
    if (const auto age_s = arguments.seconds("older-than")) {
        // Elsewhere a bare number is seconds, and whoever meant days would lose winners here.
        if (const auto word = *arguments.text("older-than"); std::isdigit(word.back()) != 0) {
            throw InputError(fmt::format("--older-than needs a unit, as in {}d", word));
        }
        params["older_than_s"] = *age_s;
    }
    return Daemon::start().call("prune", params);
}

void print_pruned_versions(const Json& versions) {
    Table table({"kernel", "version", ">age", ">Trials", ">Answers", ">pins"});
    for (const auto& version : versions) {
        const double age_s =
            static_cast<double>(std::time(nullptr)) -
            (has_field(version, "date_us") ? version["date_us"].get<double>() / 1e6 : 0);
        table.add({version.at("kernel"),
                   has_field(version, "spec") ? version["spec"].get<std::string>()
                                              : "an earlier release's",
                   has_field(version, "date_us") ? duration_text(std::max(age_s, 0.0)) : "",
                   count_text(version.at("trials")), count_text(version.at("answers")),
                   count_text(version.at("pins"))});
    }
    table.print();
}

void print_prune(const Json& result, const Arguments& arguments) {
    const auto& versions = result.at("versions");
    if (!versions.empty()) print_pruned_versions(versions);
    for (const auto& file : result.at("files")) {
        say(fmt::format("data/{}  {}", printable(file.at("name").get<std::string>()),
                        bytes_text(file.at("size_bytes"))));
    }
    const bool dry_run = result.at("dry_run");
    auto summary = fmt::format("{} {} and {}.", dry_run ? "Would remove" : "Removed",
                               count_text(versions.size(), "old version"),
                               count_text(result.at("files").size(), "data file"));
    if (!dry_run) {
        summary += fmt::format(" The database went from {} to {}.",
                               bytes_text(result.at("database_bytes_before")),
                               bytes_text(result.at("database_bytes")));
    }
    say(summary);
    if (result.at("kept") != 0 && !arguments.has("older-than")) {
        tell(fmt::format("Kept {} that programs may still ask for; see --older-than.",
                         count_text(result.at("kept"), "old version")));
    }
    for (const auto& note : result.at("notes")) tell("note: " + printable(note.get<std::string>()));
}

}  // namespace

Command prune_command() {
    return {
        .name = "prune",
        .topic = Topic::daemon,
        .summary = "Remove old versions and unused data, and shrink the database",
        .details =
            "Each edit of a Spec, and each change of a Study's params or version, makes a new "
            "version. The one that a name means is never removed, nor one that a Job or an open "
            "Study is using.\n"
            "Programs ask for older versions by id, so one that has a winner or a pin is removed "
            "only with --older-than. A version's age counts from when it was last registered or "
            "measured.",
        .options = {{.name = "older-than",
                     .value = "TIME",
                     .help =
                         "remove the old versions of this age or more, winners and pins included"},
                    {.name = "dry-run", .help = "list what would go, and remove nothing"}},
        .examples = {"ktune prune", "ktune prune --older-than 90d --dry-run"},
        .run = run_prune,
        .print = print_prune};
}

}  // namespace ktune::cli
