#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/local/worker.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "db/formats/result_file.hpp"
#include "kernels/builtins.hpp"
#include "tuner/draft/draft.hpp"
#include "tuner/draft/questions.hpp"
#include "tuner/expr/expr.hpp"
#include "tuner/spec/sources/source.hpp"

namespace ktune::cli {
namespace {

MacroValues read_defines(const Arguments& arguments) {
    MacroValues defines;
    for (const auto& word : arguments.all("define")) {
        const auto sign = word.find('=');
        const auto name = word.substr(0, sign);
        const auto value = sign == std::string::npos ? "1" : word.substr(sign + 1);
        if (!is_name(name) || value.empty() ||
            value.find_first_of("'\\\n\r") != std::string::npos) {
            throw InputError(
                fmt::format("--define takes NAME or NAME=VALUE, with no ' or \\ in "
                            "the value, and not \"{}\"",
                            word));
        }
        defines[name] = value;
    }
    return defines;
}

/// Whether `name` belongs to a Spec that has no file named like `source`: one in `folder`, or one
/// that a running daemon knows.
bool is_anothers_name(const std::string& name, const std::filesystem::path& source,
                      const std::filesystem::path& folder) {
    const auto lacks_source = [&](const std::map<std::string, std::string>& files) {
        return std::ranges::none_of(files, [&](const auto& file) {
            return std::filesystem::path(file.first).filename() == source.filename();
        });
    };
    for (const auto& entry : std::filesystem::directory_iterator(folder / ".")) {
        if (entry.path().extension() != ".toml") continue;
        try {
            const auto spec = load_spec(entry);
            if (spec.name == name && lacks_source(spec.files.texts)) return true;
        } catch (const InputError&) {
            continue;  // It is no Spec.
        }
    }
    try {
        auto daemon = Daemon::find(user_home().socket);
        return daemon && lacks_source(daemon->call("source", {{"kernel", name}}).at("files"));
    } catch (const RpcError&) {
        return false;
    }
}

std::string free_name(const std::string& kernel, const DraftRequest& request) {
    const auto& source = request.sources.back();
    auto name = find_builtin(kernel) != nullptr ? "my_" + kernel : kernel;
    if (!is_anothers_name(name, source, request.folder)) return name;
    auto stem = source.stem().string();
    std::ranges::replace_if(
        stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return stem + '_' + kernel;
}

Draft draft_on_device(const DraftRequest& request, const Arguments& arguments) {
    // The builds that fail on the way are no news to the user.
    Worker worker(60, false);
    std::optional<Device> device;
    const auto compiler = [&](const std::string& source, const std::vector<std::string>& numbers) {
        if (!device) device = worker.choose_device(arguments, request.language());
        return worker.call({{"method", "inspect"},
                            {"device", *device},
                            {"twin", worker.twin()},
                            {"source", source},
                            {"numbers", numbers}});
    };
    try {
        return draft_spec(request, compiler);
    } catch (const InputError& error) {
        throw InputError(boost::replace_all_copy(std::string(error.what()), missing_include_advice,
                                                 "give its folder with --include DIR"),
                         error.kind());
    }
}

Json run_init(const Arguments& arguments) {
    const std::filesystem::path file = arguments.text("output").value_or(
        std::filesystem::path(arguments.words.back()).replace_extension(".toml"));
    DraftRequest request{.folder = file.parent_path(),
                         .kernel = arguments.text("kernel").value_or(""),
                         .defines = read_defines(arguments)};
    request.name_for = [&](const std::string& kernel) { return free_name(kernel, request); };
    for (const auto& source : arguments.words) {
        if (boost::iends_with(source, ".toml"))
            throw InputError(fmt::format("{} is a Spec already; init takes a source", source));
        request.sources.emplace_back(source);
    }
    for (const auto& folder : arguments.all("include")) {
        if (!std::filesystem::is_directory(folder))
            throw InputError(fmt::format("--include: there is no folder {}", folder));
        request.includes.push_back(std::filesystem::canonical(folder));
    }
    if (!boost::iends_with(file.string(), ".toml"))
        throw InputError(
            fmt::format("a Spec's file ends in .toml, and {} does not", file.string()));
    if (arguments.has("output") && !is_directory(request.folder / "."))
        throw InputError(fmt::format("--output: there is no folder {}", request.folder.string()));
    if (exists(symlink_status(file)) && !arguments.has("force")) {
        throw InputError(fmt::format("{} exists; give --force to replace it, or another --output",
                                     file.string()));
    }
    const auto draft = draft_on_device(request, arguments);
    write_result_file(file, draft.text);
    auto checks = Json::array();
    for (const auto& question : open_questions(draft.text)) checks.push_back(question.text);
    return {{"file", file.string()},
            {"name", draft.name},
            {"kernel", draft.kernel},
            {"params", draft.params},
            {"check", checks}};
}

void print_init(const Json& result, const Arguments& /*arguments*/) {
    const std::string file = result.at("file");
    const std::string kernel = result.at("kernel");
    const std::vector<std::string> params = result.at("params");
    fmt::print(
        "{}\n",
        wrapped(printable(fmt::format(
            "Wrote {} for the kernel {}{}, with {} to tune.", file, kernel,
            result.at("name") == kernel ? ""
                                        : " under the name " + result.at("name").get<std::string>(),
            params.empty() ? "nothing yet" : fmt::format("{}", fmt::join(params, ", "))))));
    if (!result.at("check").empty()) {
        say("The source leaves these open. Answer the lines marked CHECK, and delete them:");
        for (const auto& check : result.at("check"))
            fmt::print("  - {}\n", wrapped(printable(check.get<std::string>()), 4));
        say("Or let a run of your program answer: ktune capture -- PROGRAM ARG..");
    }
    fmt::print("Next: ktune tune {}\n", printable(shell_word(file)));
}

}  // namespace

Command init_command() {
    return {.name = "init",
            .topic = Topic::tuning,
            .summary = "Write a first Spec for a kernel of yours",
            .usage = "FILE..",
            .least_words = 1,
            .most_words = any_number,
            .details =
                "The files are joined in order and built on the device, whose compiler tells the "
                "types of the arguments and the macros that the source needs. Sizes and the grid "
                "are worked out from the kernel's indices and tests.\n"
                "What the source cannot tell is asked on a line marked CHECK, and `ktune tune` "
                "warns while one remains. `ktune capture` takes the answers from a run of your "
                "program.",
            .options = {{.name = "kernel",
                         .value = "NAME",
                         .help = "which kernel of the source (default: the first)"},
                        {.name = "include",
                         .value = "DIR",
                         .help = "a folder for #include; may be repeated",
                         .repeats = true,
                         .letter = 'I'},
                        {.name = "define",
                         .value = "NAME[=VALUE]",
                         .help = "a macro that your program builds with; may be repeated",
                         .repeats = true,
                         .letter = 'D'},
                        {.name = "output",
                         .value = "FILE",
                         .help = "where to write (default: FILE.toml, beside the last source)",
                         .letter = 'o'},
                        {.name = "force", .help = "replace the file if it exists"},
                        device_option()},
            .examples = {"ktune init blur.cl && ktune tune blur.toml",
                         "ktune init common.cl gemm.cl --include headers --define PRECISION=64"},
            .run = run_init,
            .print = print_init};
}

}  // namespace ktune::cli
