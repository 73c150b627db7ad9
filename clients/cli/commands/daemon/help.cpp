#include "clients/cli/parsing/help.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "clients/cli/parsing/command.hpp"
#include "kernels/builtins.hpp"

namespace ktune {
std::map<std::string, std::string> manual_templates();
}

namespace ktune::cli {
namespace {

/// One line of text for man(7).
std::string roff_line(std::string text) {
    boost::replace_all(text, "\\", "\\e");
    boost::replace_all(text, "-", "\\-");
    boost::replace_all(text, "^", "\\(ha");
    boost::replace_all(text, "`", "\\(ga");
    boost::replace_all(text, "\n", "\n.PP\n");
    return "\\&" + text + '\n';
}

std::string manual_section(const Command& command) {
    auto text = ".SS " + roff_line(usage_text(command)) + roff_line(command.summary + '.');
    if (!command.details.empty()) text += roff_line(command.details);
    for (const auto& option : command.options) {
        text += ".TP\n.B " + roff_line(option_text(option)) + roff_line(option.help);
    }
    text += ".IP\n.EX\n";
    for (const auto& example : command.examples) text += roff_line("$ " + example);
    return text + ".EE\n";
}

/// The branch of a shell `case` that describes one command to the completion function.
std::string completion_branch(const Command& command) {
    std::vector<std::string> names;
    std::string values;
    for (const auto& option : all_options(command)) {
        names.push_back("--" + option.name);
        if (option.value.empty()) continue;
        const auto value = option.choices.empty() ? option.value : boost::join(option.choices, " ");
        values += fmt::format(" [--{}]='{}'", option.name, value);
        if (option.letter != 0) values += fmt::format(" [-{}]='{}'", option.letter, value);
    }
    return fmt::format("        {}) usage='{}' options='{}' values=({}) ;;\n", command.name,
                       command.usage, boost::join(names, " "), values);
}

std::string filled_template(const std::string& file, std::string (*describe)(const Command&)) {
    std::string described;
    std::vector<std::string> names;
    for (const auto& command : commands()) {
        described += describe(command);
        names.push_back(command.name);
    }
    std::vector<std::string> kernels;
    for (const auto& builtin : builtins()) kernels.push_back(builtin.name);
    auto text = manual_templates().at("manual/" + file);
    boost::replace_all(text, "@COMMANDS@\n", described);
    boost::replace_all(text, "@NAMES@", boost::join(names, " "));
    boost::replace_all(text, "@KERNELS@", boost::join(kernels, " "));
    return text;
}

Json run_help(const Arguments& arguments) {
    const auto format = arguments.text("format");
    if (format == "man") return {{"text", filled_template("ktune.1.in", manual_section)}};
    if (format == "bash") return {{"text", filled_template("ktune.bash.in", completion_branch)}};
    if (arguments.words.empty()) return {{"text", overview_text()}};
    return {{"text", help_text(find_command(arguments.words.front()))}};
}

void print_help(const Json& result, const Arguments& /*arguments*/) {
    fmt::print("{}", result.at("text").get<std::string>());
}

}  // namespace

Command help_command() {
    return {.name = "help",
            .topic = Topic::daemon,
            .summary = "Print a command's help, the man page or the bash completion",
            .usage = "[COMMAND]",
            .most_words = 1,
            .options = {{.name = "format",
                         .value = "FORMAT",
                         .help = "print the man page, or the completion script",
                         .choices = {"man", "bash"}}},
            .examples = {"ktune help tune", "source <(ktune help --format bash)"},
            .run = run_help,
            .print = print_help};
}

}  // namespace ktune::cli
