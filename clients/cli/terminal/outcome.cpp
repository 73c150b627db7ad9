#include "clients/cli/terminal/outcome.hpp"

#include <fmt/core.h>
#include <cstdio>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "clients/cli/terminal/width.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

std::string meaning(const std::map<std::string, std::string>& meanings, const std::string& word) {
    return meanings.contains(word) ? meanings.at(word) : printable(word);
}

std::string checked_text(const Json& answer) {
    return meaning({{"file", "checked against the expected file"},
                    {"reference", "checked against the reference"},
                    {"default", "checked against the default Config's output"},
                    {"client", "checked by the program that timed it"},
                    {"none", "not checked"}},
                   answer.value("checked_against", "none"));
}

std::string verdict_text(const Json& result) {
    if (!has_field(result, "default_time_us")) return "The default Config failed";
    if (result.at("config") == result.at("default_config")) return "The default is the fastest";
    return gain_text(result) + " the speed of the default";
}

std::string search_text(const Json& result) {
    double stored = 0;
    for (const auto& count : result.at("counts")) stored += count.get<double>();
    const double added = result.at("new_trials");
    return fmt::format("{}{} in a Space of {}: {}", count_text(stored, "Trial"),
                       added == stored ? "" : fmt::format(" ({} new)", count_text(added)),
                       count_text(result.at("space_size")), counts_text(result.at("counts")));
}

std::string spent_text(const Json& result) {
    std::string parts;
    for (const std::string part : {"preparing", "building", "running", "checking", "searching"}) {
        const auto seconds =
            fmt::format("{:.1f}", result.at("spent").at(part + "_s").get<double>());
        if (seconds == "0.0") continue;
        parts += fmt::format("{} {} {}", parts.empty() ? ":" : ",", part, seconds);
    }
    return fmt::format("Took {}{}", duration_text(result.at("elapsed_s")), parts);
}

/// `n=1021..16411`, for each size that has more than one value.
std::string range_text(const SizeRange& range) {
    std::string text;
    for (const auto& [name, least] : range.least) {
        if (least == range.most.at(name)) continue;
        text += fmt::format("{}{}={}..{}", text.empty() ? "" : " ", name, least.text(),
                            range.most.at(name).text());
    }
    return text;
}

void print_notes(const Json& result, const std::string& lead) {
    tell_warning(result, lead);
    for (const auto& note : result.at("notes")) {
        fmt::print("{} {}\n", bold("note:"), wrapped(lead + printable(note.get<std::string>()), 6));
    }
}

void print_result(const Json& result) {
    Table table({"", ">", ">", ""});
    for (const std::string prefix : {"default_", ""}) {
        const auto time_us = result.value(prefix + "time_us", Json());
        table.add(
            {prefix.empty() ? result.at("source") : "default",
             time_us.is_null() ? "-" : time_text(time_us),
             time_us.is_null() ? "" : rate_text(result.at("metrics"), time_us),
             prefix.empty() ? config_text(result) : values_text(result.at("default_config"))});
    }
    fmt::print("\n");
    table.print("  ");
    say(fmt::format("\n{}; {}.", bold(verdict_text(result)), checked_text(result)));
    if (const auto sizes = has_field(result, "range") ? range_text(result["range"]) : "";
        !sizes.empty()) {
        say(fmt::format("It is also served at {}, the sizes that were checked.", printable(sizes)));
    }
    const auto stopped = meaning({{"exhausted", "every Config has been tried"},
                                  {"budget", "the budget is spent; `tune` again carries on"},
                                  {"converged", "more Trials are unlikely to pay"}},
                                 result.at("stopped"));
    say(fmt::format("{}.\nThe {} search stopped: {}.\n{}", search_text(result),
                    result.at("strategy").get<std::string>(), stopped,
                    dim(spent_text(result) + '.')));
    print_notes(result, "");
}

/// The Problems of a range, thinned out to a screenful unless the output is wide.
void print_range_table(const Json& answers, const Json& range) {
    constexpr std::size_t most_rows = 16;
    const bool whole = !is_on_screen() || is_wide() || answers.size() <= most_rows;
    const auto rows = whole ? answers.size() : most_rows;
    Table table({"Problem", ">default", ">tuned", ">gain", "Config"});
    for (std::size_t row = 0; row < rows; ++row) {
        const auto& answer = answers[whole ? row : row * (answers.size() - 1) / (rows - 1)];
        auto sizes = Json::object();
        for (const auto& size : range.at("least").items())
            sizes[size.key()] = answer.at("problem").at(size.key());
        const auto time_of = [&](const char* field) {
            return has_field(answer, field) ? time_text(answer.at(field)) : "-";
        };
        table.add({values_text(sizes), time_of("default_time_us"), time_of("time_us"),
                   gain_text(answer), config_text(answer)});
    }
    table.print("  ");
    if (!whole)
        say(dim(fmt::format("  and {} more, which `ktune list` shows", answers.size() - rows)));
}

void print_range_result(const Json& result) {
    const auto& answers = result.at("answers");
    fmt::print("\n");
    print_range_table(answers, result.at("range"));
    const auto sizes = range_text(result.at("tuned_range"));
    say(fmt::format("\n{}{}, with {} in {}.",
                    bold("Tuned " + count_text(static_cast<double>(answers.size()), "Problem")),
                    sizes.empty() ? "" : " in " + printable(sizes),
                    count_text(result.at("new_trials"), "new Trial"),
                    duration_text(result.at("elapsed_s"))));
    if (answers.size() > 1)
        say("A size between them gets the checked Config that is likely to be fastest there.");
    say(result.at("stopped") == "budget" ? "The budget is spent; `tune` again carries on."
                                         : "More Problems are unlikely to pay.");
    print_notes(result, "");
}

void print_results(const Json& results) {
    Table table({"kernel", "Problem", ">default", ">tuned", ">gain", ">rate", "Config"});
    for (const auto& result : results) {
        if (!has_field(result, "time_us")) continue;
        table.add(
            {result.at("kernel"), values_text(result.at("problem")),
             has_field(result, "default_time_us") ? time_text(result["default_time_us"]) : "-",
             time_text(result.at("time_us")), gain_text(result),
             rate_text(result.at("metrics"), result.at("time_us")), config_text(result)});
    }
    table.print();
    for (const auto& result : results) {
        if (result.contains("notes")) print_notes(result, subject_text(result) + ": ");
        if (has_field(result, "error")) {
            say(fmt::format("{} {}: {}", bold(result.at("state").get<std::string>() + ':'),
                            subject_text(result), error_text(result)));
        }
    }
}

void print_jobs_outcome(const Json& jobs) {
    const auto is_waiting = [](const Json& job) { return job.contains("phase"); };
    if (jobs.empty()) {
        say("There is nothing to tune on the devices that are here.");
    } else if (std::any_of(jobs.begin(), jobs.end(), is_waiting)) {
        print_job_table(jobs);
    } else {
        print_results(jobs);
    }
}

}  // namespace

void print_outcome(const Json& outcome) {
    if (outcome.contains("jobs")) {
        print_jobs_outcome(outcome.at("jobs"));
    } else if (outcome.contains("answers")) {
        print_range_result(outcome);
    } else if (outcome.contains("config")) {
        print_result(outcome);
    } else {
        say(fmt::format("Job {0} is {1}: {2}\nFollow it with `ktune watch {0}`.",
                        outcome.at("job").dump(), outcome.at("state").get<std::string>(),
                        subject_text(outcome)));
    }
    if (outcome.contains("check")) fmt::print("{}\n", bold(listed_checks(outcome["check"])));
}

std::string check_warning(const Json& checks) {
    return "warning: " +
           wrapped(fmt::format("the Spec has {} left, so it may not launch what your program does. "
                               "Answer and delete each, or let `ktune capture` write the Spec.",
                               count_text(static_cast<double>(checks.size()), "CHECK line")),
                   9);
}

std::string listed_checks(const Json& checks) {
    auto text = check_warning(checks);
    for (const auto& check : checks)
        text += "\n  - " + wrapped(printable(check.get<std::string>()), 4);
    return text;
}

bool outcome_failed(const Json& outcome) {
    const auto jobs = outcome.value("jobs", Json::array());
    return std::any_of(jobs.begin(), jobs.end(),
                       [](const Json& job) { return job.value("state", "") == "failed"; });
}

void tell_warning(const Json& answer, const std::string& lead) {
    if (!has_field(answer, "warning")) return;
    std::fflush(stdout);
    tell("warning: " + wrapped(lead + printable(answer["warning"].get<std::string>()), 9));
}

void print_answer(const Json& answer, std::string_view indent) {
    Table table({"", ""});
    table.add({"Problem", subject_text(answer)});
    table.add({"Config", values_text(answer.at("config"))});
    table.add({"source", meaning({{"pinned", "pinned, by hand"},
                                  {"stale", "stale: measured under another driver or release"},
                                  {"default", "default: never measured"}},
                                 answer.at("source"))});
    if (has_field(answer, "time_us")) {
        const auto& measured = answer.at("tuned_for");
        table.add(
            {"time",
             fmt::format("{}{}, {}", time_text(answer.at("time_us")),
                         measured == answer.at("problem") ? "" : " at " + values_text(measured),
                         checked_text(answer))});
    }
    table.print(indent);
    tell_warning(answer);
}

void print_job_table(const Json& jobs) {
    // The fastest Trial need not win the race. Scripts know its column as `best`.
    Table table({">Job", "state", "kernel", "Problem", ">Trials",
                 is_on_screen() ? ">fastest" : ">best", ">left", "device", ""});
    for (const auto& job : jobs) {
        if (!job.contains("job")) {
            table.add({"", job.at("state"), job.at("kernel"), values_text(job.at("problem")), "",
                       "", "", "", error_text(job)});
            continue;
        }
        const auto planned = has_field(job, "planned") ? '/' + count_text(job["planned"]) : "";
        const bool running = job.at("state") == "running";
        table.add(
            {job.at("job").dump(),
             job.at("state").get<std::string>() + (job.at("background") ? " (background)" : ""),
             job.at("kernel"), values_text(job.at("problem")),
             count_text(job.at("trials")) + planned,
             has_field(job, "best") ? time_text(job["best"].at("time_us")) : "",
             running && has_field(job, "left_s") ? duration_text(job["left_s"]) : "",
             device_text(job.at("device")),
             is_wide() ? error_text(job) : shortened(error_text(job), 60)});
    }
    table.print_grouped("device");
}

std::string gain_text(const Json& answer) {
    if (!has_field(answer, "time_us") || !has_field(answer, "default_time_us")) return "";
    return fmt::format("{:.2f}x",
                       answer["default_time_us"].get<double>() / answer["time_us"].get<double>());
}

}  // namespace ktune::cli
