#include <fmt/ranges.h>

#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "db/formats/result_file.hpp"
#include "kernels/builtins.hpp"
#include "tuner/draft/draft.hpp"

namespace ktune::cli {
namespace {

Json run_init(const Arguments& arguments) {
    const std::filesystem::path source = arguments.words.front();
    const std::filesystem::path file =
        arguments.text("output").value_or(std::filesystem::path(source).replace_extension(".toml"));
    if (boost::iends_with(source.string(), ".toml"))
        throw InputError(
            fmt::format("{} is a Spec already; init takes an OpenCL source", source.string()));
    if (!boost::iends_with(file.string(), ".toml"))
        throw InputError(
            fmt::format("a Spec's file ends in .toml, and {} does not", file.string()));

    DraftRequest request{.source = source,
                         .folder = file.parent_path(),
                         .kernel = arguments.text("kernel").value_or("")};
    for (const auto& builtin : builtins()) request.reserved.insert(builtin.name);
    const auto draft = draft_spec(request);
    if (exists(symlink_status(file)) && !arguments.has("force")) {
        throw InputError(fmt::format("{} exists; give --force to replace it, or another --output",
                                     file.string()));
    }
    write_result_file(file, draft.text);
    return {{"file", file.string()},
            {"name", draft.name},
            {"kernel", draft.kernel},
            {"params", draft.params},
            {"check", draft.doubts}};
}

void print_init(const Json& result, const Arguments& /*arguments*/) {
    const std::string file = result.at("file");
    const std::vector<std::string> params = result.at("params");
    fmt::print("Wrote {} for the kernel {}, with {} to tune.\n", printable(file),
               printable(result.at("kernel").get<std::string>()),
               params.empty() ? "nothing yet" : fmt::format("{}", fmt::join(params, ", ")));
    if (!result.at("check").empty()) fmt::print("Look at the lines marked CHECK:\n");
    for (const auto& doubt : result.at("check"))
        fmt::print("  - {}\n", wrapped(printable(doubt.get<std::string>()), 4));
    fmt::print("Next: ktune tune {}\n", printable(shell_word(file)));
}

}  // namespace

Command init_command() {
    return {.name = "init",
            .topic = Topic::tuning,
            .summary = "Write a first Spec for a kernel of yours",
            .usage = "FILE.cl",
            .least_words = 1,
            .most_words = 1,
            .details =
                "The Spec is guessed from the kernel's arguments, its use of them, and the macros "
                "that the source leaves "
                "undefined. For a simple kernel it tunes as it stands; what may need your hand is "
                "marked CHECK.",
            .options = {{.name = "kernel",
                         .value = "NAME",
                         .help = "which kernel of the source (default: the first)"},
                        {.name = "output",
                         .value = "FILE",
                         .help = "where to write (default: FILE.toml, beside the source)",
                         .letter = 'o'},
                        {.name = "force", .help = "replace the file if it exists"}},
            .examples = {"ktune init blur.cl && ktune tune blur.toml"},
            .run = run_init,
            .print = print_init};
}

}  // namespace ktune::cli
