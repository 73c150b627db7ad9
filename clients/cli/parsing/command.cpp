#include "clients/cli/parsing/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <system_error>

#include "clients/cli/parsing/help.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune::cli {

#define KTUNE_COMMAND(describe) Command describe();
#include "clients/cli/parsing/commands.inc"
#undef KTUNE_COMMAND

namespace {

/// What follows `--` is not ours.
bool has_word(const std::vector<std::string>& words, const std::string& word) {
    return std::ranges::find(words, word) < std::ranges::find(words, "--");
}

/// The place of the command's name. Options may stand before it.
std::vector<std::string>::iterator command_word(std::vector<std::string>& words) {
    if (words.empty() || !words.front().starts_with('-')) return words.begin();
    return std::ranges::find_first_of(words, commands(), {}, {}, &Command::name);
}

int run_without_command(const std::vector<std::string>& words) {
    if (has_word(words, "--version")) {
        fmt::print("{}", has_word(words, "--json") ? to_line({{"version", KTUNE_VERSION}})
                                                   : "ktune " KTUNE_VERSION "\n");
    } else if (words.empty() || has_word(words, "--help") || has_word(words, "-h")) {
        fmt::print("{}", overview_text());
    } else {
        throw InputError("no command is named; `ktune --help` lists them");
    }
    return 0;
}

int run_words(std::vector<std::string> words) {
    const auto name = command_word(words);
    if (name == words.end()) return run_without_command(words);
    const auto& command = find_command(*name);
    words.erase(name);
    const auto arguments = parse_arguments(command, words);
    if (arguments.has("help")) {
        fmt::print("{}", help_text(command));
        return 0;
    }
    if (arguments.has("wide")) setenv("KTUNE_WIDE", "1", 1);
    const auto result = command.run(arguments);
    if (result.is_null()) return 0;
    if (arguments.has("json")) {
        fmt::print("{}", to_line(result));
    } else {
        command.print(result, arguments);
    }
    if (command.status != nullptr) return command.status(result);
    return command.failed != nullptr && command.failed(result) ? 1 : 0;
}

int report_failure(ErrorCode code, const std::string& kind, const char* message, bool as_json) {
    tell(fmt::format("ktune: {}", printable(message)));
    if (as_json) {
        const Json error{{"code", code}, {"message", message}, {"data", {{"kind", kind}}}};
        std::fputs(to_line({{"error", error}}).c_str(), stdout);
    }
    return code == ErrorCode::bad_input ? 2 : 1;
}

}  // namespace

const std::vector<Command>& commands() {
#define KTUNE_COMMAND(describe) describe(),
    static const std::vector<Command> all{
#include "clients/cli/parsing/commands.inc"
    };
#undef KTUNE_COMMAND
    return all;
}

const Command& find_command(const std::string& name) {
    std::vector<std::string> known;
    for (const auto& command : commands()) {
        if (command.name == name) return command;
        known.push_back(command.name);
    }
    throw InputError(fmt::format("unknown command \"{}\"{}", name, suggest(name, known)));
}

int run_command_line(std::vector<std::string> words) {
    const bool as_json = has_word(words, "--json");
    try {
        const int status = run_words(std::move(words));
        if (std::fflush(stdout) != 0) {
            throw std::system_error(errno, std::generic_category(), "writing standard output");
        }
        return status;
    } catch (const RpcError& error) {
        return report_failure(error.code, error.kind, error.what(), as_json);
    } catch (const InputError& error) {
        return report_failure(ErrorCode::bad_input, error.kind(), error.what(), as_json);
    } catch (const Error& error) {
        return report_failure(ErrorCode::failed, error.kind(), error.what(), as_json);
    } catch (const std::exception& error) {
        return report_failure(ErrorCode::failed, "failed", error.what(), as_json);
    }
}

}  // namespace ktune::cli
