#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/daemon/transfer.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "db/formats/json_file.hpp"
#include "db/formats/result_file.hpp"
#include "tuner/base/json/reading.hpp"
#include "tuner/draft/t1.hpp"
#include "tuner/space/space.hpp"

namespace ktune::cli {
namespace {

Json convert_t1_file(const std::string& path, const Arguments& arguments) {
    const auto converted = reading_at(path, [&] {
        bool cut_off = false;
        return convert_t1(JsonPart::read(path, cut_off).parse(), arguments.text("name"));
    });
    Json result{{"format", "t1"},
                {"kernel", converted.name},
                {"spec", converted.toml},
                {"constraints", converted.constraints},
                {"notes", converted.notes}};
    for (const auto& param : converted.params) result["params"][param.name] = param.values;
    const Space space(make_domain(converted.params, converted.constraints, {}));
    result["space_size"] = space.listed() ? Json(std::llround(space.size())) : Json(space.size());
    if (const auto file = arguments.text("output")) {
        if (std::filesystem::exists(*file)) {
            throw InputError(*file + " is there already; remove it, or name another file");
        }
        write_result_file(*file, converted.toml);
    }
    return result;
}

void check_labels(const std::string& path, const ResultFile& file, const Labels& labels) {
    if (file.format == "ktune") {
        if (!labels.kernel && !labels.device && labels.problem.empty()) return;
        throw InputError(path +
                         " names its own kernels, devices and Problems; --name, --device and "
                         "NAME=VALUE are for other tuners' files");
    }
    file.results.each_set([&](const ResultSet& set, const TrialStream& /*trials*/) {
        if (set.kernel.empty() && set.device.name.empty()) {
            throw InputError(path +
                             " names no kernel and no device; give --name NAME --device LABEL");
        }
        if (set.kernel.empty()) throw InputError(path + " names no kernel; give --name NAME");
        if (set.device.name.empty())
            throw InputError(path + " names no device; give --device LABEL");
    });
}

void add_file(ResultStream& all, ResultStream more, const std::string& path) {
    std::ranges::move(more.devices, std::back_inserter(all.devices));
    std::ranges::move(more.kernels, std::back_inserter(all.kernels));
    all.each_set = [earlier = std::move(all.each_set), own = std::move(more.each_set),
                    path](const SetVisitor& visit) {
        if (earlier) earlier(visit);
        reading_at(path, [&] { own(visit); });
    };
}

Json run_import(const Arguments& arguments) {
    std::vector<std::string> paths;
    std::vector<std::string> values;
    for (const auto& word : arguments.words) {
        const bool is_value =
            !paths.empty() && word.find('=') != std::string::npos && !std::filesystem::exists(word);
        (is_value ? values : paths).push_back(word);
    }
    const Labels labels{arguments.text("name"), arguments.text("device"), read_values(values)};

    ResultStream all;
    auto notes = Json::array();
    for (const auto& path : paths) {
        auto file = open_result_file(path, path, labels);
        if (const auto format = arguments.text("format"); format && format != file.format) {
            throw InputError(
                fmt::format("{} has the format {}, not {}", path, file.format, *format));
        }
        if (file.format == "t1" && paths.size() == 1) return convert_t1_file(path, arguments);
        if (file.format == "t1")
            throw InputError(path + " is a T1 input file; convert it by itself");
        if (arguments.has("output"))
            throw InputError("--output is for a T1 input file, which " + path + " is not");
        check_labels(path, file, labels);
        for (const auto& note : file.notes) notes.push_back(note);
        add_file(all, std::move(file.results), path);
    }
    auto daemon = Daemon::start();
    auto result = send_results(daemon, all, paths.size() == 1 ? paths.front() : "the files");
    result["notes"] = notes;
    return result;
}

void print_conversion(const Json& result, const Arguments& arguments) {
    const auto file = arguments.text("output");
    if (!file) fmt::print("{}", result.at("spec").get<std::string>());
    tell(fmt::format("{}: {} and {}, which allow {}.", file ? "Wrote " + *file : "Converted",
                     count_text(result.at("params").size(), "param"),
                     count_text(result.at("constraints").size(), "constraint"),
                     count_text(result.at("space_size"), "Config")));
}

/// Why a set has no best Config.
std::string unserved_text(const Json& set) {
    if (!set.at("latest")) return "(another version)";
    return set.value("pinned", false) ? "(a pin is served)" : "(no winner)";
}

void print_merge(const Json& result) {
    Table table({"kernel", "Problem", "device", "Trials", ">best", "Config"});
    std::set<std::string> unserved;
    for (const auto& set : result.at("results")) {
        const bool has_best = has_field(set, "best");
        table.add({set.at("kernel"), values_text(set.at("problem")), device_text(set.at("device")),
                   counts_text(set.at("counts")),
                   has_best ? time_text(set["best"].at("time_us")) : "",
                   has_best ? values_text(set["best"].at("config")) : unserved_text(set)});
        if (!set.at("latest")) unserved.insert(set.at("kernel").get<std::string>());
    }
    table.print_grouped("device");
    if (has_field(result, "unlisted_results")) {
        say(fmt::format("and {} more", count_text(result["unlisted_results"])));
    }
    say(fmt::format("Imported {}, {} new.", count_text(result.at("trials"), "Trial"),
                    count_text(result.at("new_trials"))));
    for (const auto& kernel : unserved) {
        tell(
            fmt::format("note: some Trials are of another version of \"{}\" than the one that the "
                        "name means here; they are not served, but guide its search.",
                        printable(kernel)));
    }
}

void print_import(const Json& result, const Arguments& arguments) {
    result.contains("spec") ? print_conversion(result, arguments) : print_merge(result);
    for (const auto& note : result.at("notes")) {
        tell("note: " + wrapped(printable(note.get<std::string>()), 6));
    }
}

}  // namespace

Command import_command() {
    return {
        .name = "import",
        .topic = Topic::files,
        .summary = "Merge an export, or another tuner's results",
        .usage = "FILE.. [NAME=VALUE..]",
        .least_words = 1,
        .most_words = any_number,
        .details =
            "A FILE is an export of ktune's, a Kernel Tuner cache, T4 results, the JSON that "
            "CLBlast's tuners or KTT write, or Kernel Launcher's wisdom, plain or gzipped. "
            "Importing twice or in any order gives the same database. It runs nothing and "
            "leaves pins alone, and a bad file changes nothing. NAME=VALUE words give the Problem "
            "of another tuner's file. The best Config is the one that is served afterwards.\n"
            "A T1 input file holds no results. Its params and conditions are printed as a Spec.",
        .options = {{.name = "format",
                     .value = "FORMAT",
                     .help = "refuse any other format (default: tell it by the content)",
                     .choices = {"ktune", "kernel-tuner", "t4", "t1", "clblast", "ktt",
                                 "kernel-launcher"}},
                    {.name = "name",
                     .value = "NAME",
                     .help = "the kernel's name, for another tuner's file"},
                    {.name = "device",
                     .value = "LABEL",
                     .help = "the device's name, for another tuner's file"},
                    {.name = "output",
                     .value = "FILE",
                     .help = "write the Spec of a T1 file to FILE",
                     .letter = 'o'}},
        .examples = {"ktune import results.json.gz",
                     "ktune import gemm.t4.json n=4096 --name my_gemm --device A100",
                     "ktune import gemm.t1.json -o gemm.toml"},
        .run = run_import,
        .print = print_import};
}

}  // namespace ktune::cli
