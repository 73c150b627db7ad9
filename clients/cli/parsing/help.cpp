#include "clients/cli/parsing/help.hpp"

#include <fmt/core.h>

#include <array>
#include <boost/algorithm/string/join.hpp>
#include <sstream>

#include "clients/cli/terminal/terminal.hpp"

namespace ktune::cli {
namespace {

constexpr std::size_t option_column = 24;

constexpr std::array<std::pair<Topic, const char*>, 5> topic_headings{{
    {Topic::tuning, "Tuning"},
    {Topic::answers, "Answers"},
    {Topic::jobs, "Jobs"},
    {Topic::files, "Files"},
    {Topic::daemon, "This machine"},
}};

}  // namespace

std::string usage_text(const Command& command) {
    return fmt::format("ktune {}{}{}", command.name, command.usage.empty() ? "" : " ",
                       command.usage);
}

std::string option_text(const Option& option) {
    const auto value = option.choices.empty() ? option.value : boost::join(option.choices, "|");
    return fmt::format("{}--{}{}{}", option.letter == 0 ? "" : fmt::format("-{}, ", option.letter),
                       option.name, value.empty() ? "" : " ", value);
}

std::string overview_text() {
    std::string text =
        "ktune finds the fastest correct launch parameters of OpenCL and CUDA kernels.\n\n"
        "usage: ktune COMMAND [WORD..] [OPTION..]\n";
    for (const auto& [topic, heading] : topic_headings) {
        text += fmt::format("\n{}\n", bold(heading));
        for (const auto& command : commands()) {
            if (command.topic != topic) continue;
            text += fmt::format("  {:<9} {}\n", command.name, wrapped(command.summary, 12));
        }
    }
    return text +
           "\nKERNEL is a name from `ktune kernels`, or the path of a Spec (.toml).\n"
           "NAME=VALUE words give the Problem; a size may be typed 1e6, 2^20 or 1_000_000.\n"
           "`ktune COMMAND --help` says more. To begin: ktune tune reduce n=2^22\n";
}

std::string help_text(const Command& command) {
    auto text = fmt::format("usage: {} [OPTION..]\n\n{}.\n", usage_text(command), command.summary);
    std::istringstream paragraphs(command.details);
    for (std::string paragraph; std::getline(paragraphs, paragraph);) {
        text += fmt::format("\n{}\n", wrapped(paragraph));
    }
    text += fmt::format("\n{}\n", bold("Options"));
    for (const auto& option : all_options(command)) {
        auto typed = "  " + option_text(option);
        if (typed.size() + 2 > option_column) text += std::exchange(typed, "") + '\n';
        text +=
            fmt::format("{:<{}}{}\n", typed, option_column, wrapped(option.help, option_column));
    }
    text += fmt::format("\n{}\n", bold(command.examples.size() == 1 ? "Example" : "Examples"));
    for (const auto& example : command.examples) text += fmt::format("  {}\n", example);
    return text;
}

}  // namespace ktune::cli
