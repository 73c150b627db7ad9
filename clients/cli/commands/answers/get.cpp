#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/join.hpp>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/local/frozen.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/build_line.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/expr/expr.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/spec/explain/own_build.hpp"

namespace ktune::cli {
namespace {

/// The Answer, unless the daemon has never heard of the kernel or has only its default.
std::optional<Json> known_answer(Daemon& daemon, Json params) {
    params["queue"] = false;
    try {
        auto answer = daemon.call("get", params);
        if (answer.at("source") != "default") return answer;
    } catch (const RpcError&) {
        // If no other daemon knows better, the user's is asked again and gives its error.
    }
    return std::nullopt;
}

std::optional<Json> system_answer(Daemon& own, const Json& params) {
    const auto homes = lookup_homes();
    if (homes.size() == 1 || access(homes.back().socket.c_str(), W_OK) != 0) return std::nullopt;
    if (known_answer(own, params)) return std::nullopt;
    auto system = Daemon::find(homes.back().socket);
    if (!system) return std::nullopt;
    auto asked = params;
    if (const auto row = params.value("device", Json()); row.is_number()) {
        const auto devices = own.call("devices").at("devices");
        if (row >= devices.size()) return std::nullopt;
        asked["device"] = devices[row.get<std::size_t>()].get<DeviceIdentity>();
    }
    return known_answer(*system, asked);
}

Json run_get(const Arguments& arguments) {
    if (arguments.has("format") && arguments.has("json")) {
        throw InputError("--format and --json each choose the output; give one of them");
    }
    const bool with_build = arguments.text("format") == "defines";
    if (auto answer = frozen_answer(arguments, with_build)) return *answer;
    auto daemon = Daemon::start();
    auto params = request_params(daemon, arguments);
    if (with_build) params["build"] = true;
    if (auto answer = system_answer(daemon, params)) return *answer;
    return daemon.call("get", params);
}

void print_defines(const Json& answer) {
    // A Study has no Spec, and a daemon of an earlier release tells the Config alone.
    const auto build = answer.value("build", Json::object());
    for (const auto& name : build.value("varying", std::vector<std::string>())) {
        tell(fmt::format("warning: {} differs between launches; `ktune plan` shows each value",
                         name));
    }
    const auto config = answer.at("config").get<Config>();
    fmt::print("{}\n", build_line(build.value("defines", own_build(config).defines),
                                  build.value("options", "")));
}

/// Whether setting this variable changes what a shell, the loader or ktune does.
bool steers_shell(const std::string& name) {
    constexpr std::string_view special =
        " CDPATH ENV EUID GLOBIGNORE GROUPS HISTFILE HOME IFS LANG LINENO OLDPWD OPTARG OPTIND "
        "PATH POSIXLY_CORRECT PPID PROMPT_COMMAND PS0 PS1 PS2 PS3 PS4 PWD PYTHONHOME PYTHONPATH "
        "RANDOM SECONDS SHELL SHELLOPTS TERM TMOUT TMPDIR UID USER ZDOTDIR _ ";
    constexpr std::array prefixes{"BASH", "KTUNE_", "LC_", "LD_", "XDG_"};
    return special.find(' ' + name + ' ') != std::string::npos ||
           std::ranges::any_of(prefixes,
                               [&](const char* prefix) { return name.starts_with(prefix); });
}

void print_get(const Json& answer, const Arguments& arguments) {
    const auto format = arguments.text("format");
    if (!format) return print_answer(answer);
    if (const auto obstacle = answer.value(Json::json_pointer("/build/obstacle"), "");
        !obstacle.empty())
        throw InputError(obstacle);
    tell_warning(answer);
    std::vector<std::string> lines;
    for (const auto& [name, value] : answer.at("config").get<Config>()) {
        // With the `_`, a keyword of ktune's expressions passes too.
        if (name.empty() || !is_name(name + '_')) {
            throw InputError(fmt::format(
                "the param \"{}\" cannot be a macro or a shell variable; use --json", name));
        }
        if (format == "env" && steers_shell(name)) {
            throw InputError(
                fmt::format("the param \"{}\" would change the shell's own variable "
                            "of that name; rename it, or use --json",
                            name));
        }
        const auto text = value.is_bool() ? std::to_string(value.integer()) : value.text();
        lines.push_back(fmt::format("{}={}", name, shell_word(text)));
    }
    if (format == "defines") return print_defines(answer);
    fmt::print("{}\n", boost::join(lines, "\n"));
}

}  // namespace

Command get_command() {
    return {
        .name = "get",
        .topic = Topic::answers,
        .summary = "Print the Config that a program would be served",
        .usage = "KERNEL [NAME=VALUE..]",
        .least_words = 1,
        .most_words = any_number,
        .details =
            "The Answer's source is pinned, tuned, stale (measured under another driver "
            "version), nearest (measured at the closest sizes) or default. What your daemon "
            "does not know is asked of the system's. With KTUNE_SNAPSHOT, that snapshot or bundle "
            "alone answers, and no daemon is started.",
        .options = {device_option(),
                    {.name = "format",
                     .value = "FORMAT",
                     .help =
                         "print the build options of the Config, or its params as shell variables",
                     .choices = {"defines", "env"}}},
        .examples = {"ktune get reduce n=1e6",
                     "eval \"$(ktune get reduce n=1e6 --format env)\"; echo \"$tpb\""},
        .run = run_get,
        .print = print_get};
}

}  // namespace ktune::cli
