#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "clients/cli/capture/layered_run.hpp"
#include "clients/cli/capture/specs.hpp"
#include "clients/cli/capture/tune_folder.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/base/private_folder.hpp"
#include "tuner/base/staged_file.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune::cli {
namespace {

constexpr std::int64_t usual_capture_mb = 2048;

/// A folder that is there already keeps its permissions. What we put in it is private anyway.
void make_own_folder(const std::filesystem::path& folder) {
    std::error_code ignored;
    const auto path = (folder / "").parent_path();
    create_directories(path.parent_path(), ignored);
    if (mkdir(path.c_str(), S_IRWXU) != 0 && !is_directory(path, ignored)) fail_write(path);
}

capture::Settings capture_settings(const Arguments& arguments) {
    for (const auto& option : search_options()) {
        if (arguments.has(option.name) && !arguments.has("tune")) {
            throw InputError(fmt::format("--{} needs --tune", option.name));
        }
    }
    std::ignore = search_params(arguments);
    const auto kernels = arguments.all("kernel");
    const auto most_mb = arguments.whole("max-mb", 1).value_or(usual_capture_mb);
    return {.captures = true,
            .counts = true,
            .rebuilds = arguments.has("rebuild"),
            .kernels = {kernels.begin(), kernels.end()},
            .skip = static_cast<std::uint64_t>(arguments.whole("skip").value_or(0)),
            .most_bytes = std::min<std::uint64_t>(most_mb, 1 << 30) << 20};
}

void tell_of_absent_kernels(const Arguments& arguments, const Json& kernels) {
    std::vector<std::string> launched;
    for (const auto& kernel : kernels) launched.push_back(kernel.at("name"));
    for (const auto& name : arguments.all("kernel")) {
        if (std::ranges::count(launched, name) != 0) continue;
        tell(printable(fmt::format("ktune: warning: no kernel \"{}\" was launched{}", name,
                                   suggest(name, launched))));
    }
}

Json capture_program(const Arguments& arguments, const std::string& folder) {
    auto settings = capture_settings(arguments);
    make_own_folder(captured_programs());
    make_own_folder(folder);
    const PrivateFolder launches(std::filesystem::path(folder) / ".recording-");
    settings.launches = launches.path();
    const auto run = run_under_layer(arguments, settings);
    return {{"status", run.status},
            {"folder", folder},
            {"kernels", write_captured_specs(run, settings, arguments.passed.front(), folder)}};
}

void print_captured(const Json& result, bool is_tuned) {
    if (result.at("kernels").empty()) return say("The program launched no kernel.");
    Table table({"kernel", "global", "local", ">launches", ">time", ">share", "tunable"});
    double specs = 0;
    double tunable_share = 0;
    for (const auto& kernel : result.at("kernels")) {
        const bool is_tunable = kernel.at("tunable");
        table.add({kernel.at("name"), sides_text(kernel.at("global")),
                   sides_text(kernel.at("local")), count_text(kernel.at("launches")),
                   time_text(kernel.at("time_us")), share_text(kernel.at("share")),
                   is_tunable ? "yes" : "no: " + kernel.at("reason").get<std::string>()});
        if (has_field(kernel, "spec")) ++specs;
        if (is_tunable) tunable_share += kernel.at("share").get<double>();
    }
    table.print();
    const std::string folder = result.at("folder");
    say(fmt::format("\n{} in {}; {} of the device time can be tuned.", count_text(specs, "Spec"),
                    printable(folder), share_text(tunable_share)));
    for (const auto& kernel : result.at("kernels")) {
        if (!kernel.at("kept")) continue;
        say(fmt::format("{} has your edits, and was left as it is.",
                        printable(kernel.at("spec").get<std::string>())));
    }
    if (tunable_share > 0 && !is_tuned) {
        say(fmt::format("Next: `ktune tune {}`, and then `ktune exec -- PROGRAM ..`",
                        printable(shell_word(folder.ends_with('/') ? folder : folder + '/'))));
    }
}

Json run_capture(const Arguments& arguments) {
    require_program(arguments, "capture");
    auto result = capture_program(arguments, arguments.text("output").value_or("ktune-capture"));
    tell_of_absent_kernels(arguments, result.at("kernels"));
    // The table does not wait for the tuning, which may be long.
    if (!arguments.has("json")) print_captured(result, arguments.has("tune"));
    std::vector<std::filesystem::path> paths;
    for (const auto& kernel : result.at("kernels")) {
        if (has_field(kernel, "spec")) paths.emplace_back(kernel["spec"].get<std::string>());
    }
    if (arguments.has("tune") && !paths.empty()) result.update(tune_specs(paths, arguments));
    return result;
}

void print_capture(const Json& result, const Arguments& /*arguments*/) {
    if (!result.contains("jobs")) return;
    fmt::print("\n");
    print_tuned_specs(result);
}

std::vector<Option> capture_options() {
    std::vector<Option> options{
        {.name = "output",
         .value = "DIR",
         .help = "where the Specs go (default: ktune-capture)",
         .letter = 'o'},
        {.name = "kernel",
         .value = "NAME",
         .help = "capture only this kernel; may be repeated",
         .repeats = true},
        {.name = "skip",
         .value = "N",
         .help = "pass over the first N launches of each kernel and size"},
        {.name = "max-mb", .value = "N", .help = "the most data to keep, in MiB (default: 2048)"},
        {.name = "rebuild",
         .help =
             "refuse binaries whose source is not known, so that the program builds them again"},
        system_loader_option(),
        {.name = "tune", .help = "then tune what was captured, as `ktune tune DIR` does"}};
    std::ranges::copy(search_options(), std::back_inserter(options));
    return options;
}

}  // namespace

Command capture_command() {
    return {
        .name = "capture",
        .topic = Topic::tuning,
        .summary = "Run an OpenCL program, and write a Spec for each of its kernels",
        .usage = "-- PROGRAM [ARG..]",
        .most_words = any_number,
        .passes_on = true,
        .details =
            "Each kernel and size gets DIR/NAME/NAME.toml, with the source, the data before one "
            "launch and the program's own output after it. Only you may read those files. The "
            "local size is a param where nothing that the kernel reaches depends on groups, and "
            "a Config must give equal bytes.\n"
            "The exit status is the program's. With --json, its output goes to standard error.",
        .options = capture_options(),
        .examples = {"ktune capture -- python3 simulate.py",
                     "ktune capture --tune --budget 2m -o blur --kernel blur_rows -- ./viewer"},
        .run = run_capture,
        .print = print_capture,
        .status = program_status};
}

}  // namespace ktune::cli
