#include <fmt/core.h>
#include <map>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/daemon/transfer.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "db/formats/other_tuners.hpp"
#include "db/formats/result_file.hpp"
#include "db/formats/served.hpp"
#include "db/formats/trials_csv.hpp"

namespace ktune::cli {
namespace {

/// The kernel's Spec, where it can be read from its text alone.
std::optional<Spec> exported_spec(const Results& results, const std::string& name) {
    const auto kernel = std::ranges::find(results.kernels, name, &PortableKernel::name);
    if (kernel == results.kernels.end() || kernel->files.main.empty() ||
        !kernel->files.data.empty()) {
        return std::nullopt;
    }
    return parse_spec(kernel->files);
}

const ResultSet& only_set(const Results& results, const std::string& format) {
    constexpr std::size_t most_listed = 8;
    if (results.sets.size() == 1) return results.sets.front();
    std::string listed;
    for (const auto& set :
         std::span(results.sets).first(std::min(results.sets.size(), most_listed))) {
        listed += fmt::format("\n  {} {} --device {}", shell_word(set.kernel), to_text(set.problem),
                              shell_word(set.device.name));
    }
    throw InputError(
        fmt::format("a {} file holds one kernel, Problem and device, but there are {}; "
                    "name one, such as:{}",
                    format, results.sets.size(), listed));
}

/// A device's name with the driver's padding, which other tools compare too.
std::string unchanged_name(Daemon& daemon, const Results& results, const std::string& name) {
    auto devices = results.devices;
    try {
        const auto listed = daemon.call("devices", Json::object());
        const auto present = listed.at("devices").get<std::vector<Device>>();
        devices.insert(devices.begin(), present.begin(), present.end());
    } catch (const RpcError& error) {
        if (error.kind != "no_devices") throw;
    }
    const auto device = std::ranges::find_if(
        devices, [&](const Device& each) { return each.identity.name == name; });
    return device == devices.end() || device->padded_name.empty() ? name : device->padded_name;
}

/// Fails at an Answer of one of the `refused` kernels, with the reason that is given for it.
std::vector<ServedAnswer> served_answers(Daemon& daemon, Json filter, const Results& results,
                                         const std::map<std::string, std::string>& refused = {}) {
    std::vector<ServedAnswer> answers;
    filter["unconstrained"] = true;  // A header cannot test constraints.
    const auto listed = daemon.call("list", filter);
    for (const auto& row : listed.at("answers")) {
        ServedAnswer answer{.kernel = row.at("kernel"),
                            .device = row.at("device").at("name"),
                            .compute_units = row.at("device").at("compute_units"),
                            .problem = row.at("problem").get<Problem>(),
                            .sizes = row.at("sizes"),
                            .config = row.at("config").get<Config>(),
                            .time_us = row.value("time_us", 0.0),
                            .exact_only = row.at("exact_only")};
        // The results of a built-in's earlier version lack the choices that it has gained.
        const auto is_its_set = [&](const ResultSet& set) {
            return row.at("source") == "stale" ? std::ranges::includes(answer.problem, set.problem)
                                               : answer.problem == set.problem;
        };
        const bool asked =
            !filter.contains("problem") || std::ranges::any_of(results.sets, is_its_set);
        if (!asked || answer.problem.contains("data")) continue;
        if (const auto reason = refused.find(answer.kernel); reason != refused.end())
            throw InputError(fmt::format("{}: {}", answer.kernel, reason->second));
        if (has_field(row, "range")) answer.range = row["range"].get<SizeRange>();
        tell_warning(row, subject_text(row) + ": ");
        answers.push_back(std::move(answer));
    }
    if (answers.empty())
        throw InputError("there is no Answer to export; `ktune list` shows what is tuned");
    return answers;
}

/// A choice that a built-in has gained since a release must not become an argument of its look-up.
/// `added` has the defaults of those choices, and any other value gets a look-up of its own.
void keep_signature(ServedAnswer& answer, const Problem& added) {
    for (const auto& [name, usual] : added) {
        const auto own = answer.problem.extract(name);
        if (own && own.mapped() != usual) answer.kernel += '_' + own.mapped().text();
    }
}

/// A header serves a build of the user's own, so it is refused where that would ignore a Config.
std::string header_text(Daemon& daemon, const Json& filter, const Results& results) {
    std::map<std::string, std::string> obstacles;
    std::map<std::string, Problem> added;
    const auto listed = daemon.call("kernels", {{"spec", filter.value("spec", Json())}});
    for (const auto& kernel : listed.at("kernels")) {
        const std::string name = kernel.at("name");
        if (const auto obstacle = kernel.value("obstacle", ""); !obstacle.empty())
            obstacles[name] = obstacle;
        for (const auto& key : kernel.at("problem")) {
            if (key.value("added", false)) key.at("default").get_to(added[name][key.at("name")]);
        }
    }
    auto answers = served_answers(daemon, filter, results, obstacles);
    for (auto& answer : answers) keep_signature(answer, added[answer.kernel]);
    return c_header_text(answers);
}

std::string formatted(Daemon& daemon, const Json& filter, const Results& results,
                      const std::string& format) {
    if (format == "ktune") return export_text(results);
    if (format == "csv") return trials_csv_text(results);
    if (format == "header") return header_text(daemon, filter, results);
    if (format == "boost-compute") {
        return boost_compute_text(
            served_answers(daemon, filter, results),
            [&](const std::string& name) { return unchanged_name(daemon, results, name); });
    }
    if (results.sets.empty())
        throw InputError("there is no Trial to export; `ktune list` shows what is tuned");
    auto set = only_set(results, format);
    if (format == "t4") return t4_text(set);
    set.device.name = unchanged_name(daemon, results, set.device.name);
    const auto spec = exported_spec(results, set.kernel);
    return kernel_tuner_text(results, set, size_names(spec ? &*spec : nullptr, set.problem));
}

Json export_bundle(const Arguments& arguments) {
    const auto file = arguments.text("output");
    if (file && file->ends_with(".gz")) {
        throw InputError("libktune cannot read a gzipped bundle; name it as in -o app.ktune");
    }
    auto daemon = Daemon::start();
    auto params = device_params(arguments);
    for (const auto& kernel : arguments.words) {
        if (is_spec_path(kernel)) {
            params["kernels"].push_back(
                {{"spec", register_spec(daemon, load_spec(kernel), Naming::leave)}});
        } else if (kernel.find('=') == std::string::npos) {
            params["kernels"].push_back({{"kernel", kernel}});
        } else {
            throw InputError(
                fmt::format("a bundle holds all Problems of its kernels; leave out {}", kernel));
        }
    }
    auto bundle = daemon.call("bundle", params);
    const auto& answers = bundle.at("answers");
    if (answers.empty())
        throw InputError("there is no Answer to export; `ktune list` shows what is tuned");
    for (const auto& kernel : answers.items()) {
        if (kernel.value() != 0) continue;
        tell(fmt::format("warning: {} has no Answer, so it will run its default Config",
                         printable(kernel.key())));
    }
    const auto& text = bundle.at("text").get_ref<const std::string&>();
    if (file && file != "-") {
        write_result_file(*file, text);
        return {{"file", *file}, {"format", "bundle"}, {"answers", answers}};
    }
    if (arguments.has("json")) return bundle;
    fmt::print("{}", text);
    return nullptr;
}

Json run_export(const Arguments& arguments) {
    const auto format = arguments.text("format").value_or("ktune");
    if (format == "bundle") return export_bundle(arguments);
    const auto file = arguments.text("output");
    auto daemon = Daemon::start();
    auto filter = filter_params(daemon, arguments);
    filter["latest"] = format != "ktune";
    const auto results = fetch_results(daemon, filter);
    const auto text = formatted(daemon, filter, results, format);
    if (!file || file == "-") {
        if (arguments.has("json") && (format == "csv" || format == "header"))
            return {{"text", text}};
        fmt::print("{}", text);
        return nullptr;
    }
    write_result_file(*file, text);
    std::size_t trials = 0;
    for (const auto& set : results.sets) trials += set.trials.size();
    return {
        {"file", *file}, {"format", format}, {"results", results.sets.size()}, {"trials", trials}};
}

void print_export(const Json& result, const Arguments& /*arguments*/) {
    if (result.contains("answers")) {
        std::size_t answers = 0;
        for (const auto& count : result["answers"]) answers += count.get<std::size_t>();
        return tell(fmt::format("Wrote {}, with {} of {}.", result.at("file").get<std::string>(),
                                count_text(answers, "Answer"),
                                count_text(result["answers"].size(), "kernel")));
    }
    tell(fmt::format("Wrote {}, from {} of {}.", result.at("file").get<std::string>(),
                     count_text(result.at("trials"), "Trial"),
                     count_text(result.at("results"), "Problem")));
}

}  // namespace

Command export_command() {
    return {
        .name = "export",
        .topic = Topic::files,
        .summary = "Write results for another machine, another tuner or a program",
        .usage = "[KERNEL [NAME=VALUE..]]",
        .most_words = any_number,
        .details =
            "With no KERNEL, everything is written. ktune's own format holds Specs, Trials and "
            "Answers, for `ktune import`. kernel-tuner (a cache file) and t4 hold one kernel, "
            "Problem and device. csv has a row for each Trial. header is a C header with the "
            "Answers and a nearest-size look-up. boost-compute is Boost.Compute's offline "
            "parameter cache. bundle is one file with the Specs and Answers of any number of "
            "KERNELs, from which a program runs them with no daemon.",
        .options = {{.name = "output",
                     .value = "FILE",
                     .help = "write to FILE, gzipped if it ends in .gz (default: standard output)",
                     .letter = 'o'},
                    {.name = "format",
                     .value = "FORMAT",
                     .help = "what to write (default: ktune)",
                     .choices = {"ktune", "kernel-tuner", "t4", "csv", "header", "boost-compute",
                                 "bundle"}},
                    device_filter_option()},
        .examples = {"ktune export -o results.json.gz",
                     "ktune export reduce --format header -o tuned.h",
                     "ktune export blur.toml reduce --format bundle -o app.ktune"},
        .run = run_export,
        .print = print_export};
}

}  // namespace ktune::cli
