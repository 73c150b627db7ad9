#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "service/protocol/messages.hpp"

namespace ktune::cli {

struct Option {
    std::string name;   ///< Without its dashes.
    std::string value;  ///< `N`, `FILE`, `DIR`, ..; empty for a flag.
    std::string help;
    std::vector<std::string> choices;  ///< If any, other values are refused.
    bool repeats = false;
    char letter = 0;  ///< The short form, if there is one.
};

/// What was typed after a command's name.
struct Arguments {
    std::vector<std::string> words;
    std::map<std::string, std::vector<std::string>> options;
    std::vector<std::string> passed;  ///< What follows `--`, where the command `passes_on` that.

    [[nodiscard]] bool has(const std::string& option) const { return options.contains(option); }
    [[nodiscard]] std::optional<std::string> text(const std::string& option) const;
    [[nodiscard]] std::vector<std::string> all(const std::string& option) const;

    /// A whole number, typed as a size may be. Throws InputError unless it is `least` or more.
    [[nodiscard]] std::optional<std::int64_t> whole(const std::string& option,
                                                    std::int64_t least = 0) const;

    /// `500ms`, `30s`, `5m`, `2h` or `90d`; a bare number is seconds. Throws InputError unless
    /// positive.
    [[nodiscard]] std::optional<double> seconds(const std::string& option) const;
};

/// The headings of `ktune --help`.
enum class Topic { tuning, answers, jobs, files, daemon };

inline constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

/// A command as plain data, from which its parser, help, man page and completion are made. Every
/// command also takes `--json`, `--wide` and `--help`.
struct Command {
    std::string name;
    Topic topic = Topic::tuning;
    std::string summary;  ///< One short line, with no full stop.
    std::string usage;    ///< The words that follow the name: `KERNEL [NAME=VALUE..]`.
    std::size_t least_words = 0;
    std::size_t most_words = 0;
    bool passes_on = false;  ///< Words after `--` are for another program.
    std::string details;     ///< Paragraphs, parted by newlines; they are wrapped.
    std::vector<Option> options;
    std::vector<std::string> examples;

    /// Does the work, and returns the document that `--json` prints, or null if it has written
    /// standard output itself. Progress goes to standard error.
    Json (*run)(const Arguments&) = nullptr;

    /// Shows that document to a person.
    void (*print)(const Json& result, const Arguments&) = nullptr;

    /// If given, whether the document tells of a failure: the exit status is then 1.
    bool (*failed)(const Json& result) = nullptr;

    /// If given, the exit status, for a command that passes on another program's.
    int (*status)(const Json& result) = nullptr;
};

/// All of them, in the order of commands.inc.
[[nodiscard]] const std::vector<Command>& commands();

/// Throws InputError for an unknown name.
[[nodiscard]] const Command& find_command(const std::string& name);

/// The command's own options, then those that every command takes.
[[nodiscard]] std::vector<Option> all_options(const Command& command);

/// Throws InputError for words that the command does not take, unless `--help` is among them.
[[nodiscard]] Arguments parse_arguments(const Command& command,
                                        const std::vector<std::string>& words);

/// The whole program. Returns its exit status: 0 done, 1 failed, 2 bad input.
int run_command_line(std::vector<std::string> words);

}  // namespace ktune::cli
