#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "clients/cli/parsing/command.hpp"
#include "clients/cli/parsing/help.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/plan/value.hpp"

namespace ktune::cli {
namespace {

namespace po = boost::program_options;

std::vector<po::option> split_options(const std::vector<Option>& options,
                                      const std::vector<std::string>& words) {
    po::options_description description;
    std::vector<std::string> known;
    for (const auto& option : options) {
        const auto names = option.letter == 0 ? option.name : option.name + ',' + option.letter;
        description.add_options()(names.c_str(), new po::untyped_value(option.value.empty()));
        known.push_back("--" + option.name);
    }
    // An abbreviation would stop working when a later option shares it.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    try {
        return po::command_line_parser(words).options(description).style(style).run().options;
    } catch (const po::unknown_option& error) {
        const auto typed = error.get_option_name();
        throw InputError(fmt::format("unknown option \"{}\"{}", typed,
                                     suggest(typed.substr(0, typed.find('=')), known)));
    } catch (const po::error& error) {
        throw InputError(error.what());
    }
}

void check_option(const Option& option, const std::vector<std::string>& values) {
    if (values.size() > 1 && !option.repeats) {
        throw InputError(fmt::format("--{} is given more than once", option.name));
    }
    for (const auto& value : values) {
        if (value.empty()) throw InputError(fmt::format("--{} is empty", option.name));
        if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
            throw InputError(fmt::format("unknown {} \"{}\"{}", option.name, value,
                                         suggest(value, option.choices)));
        }
    }
}

}  // namespace

std::optional<std::string> Arguments::text(const std::string& option) const {
    const auto values = all(option);
    return values.empty() ? std::nullopt : std::optional(values.front());
}

std::vector<std::string> Arguments::all(const std::string& option) const {
    return has(option) ? options.at(option) : std::vector<std::string>();
}

std::optional<std::int64_t> Arguments::whole(const std::string& option, std::int64_t least) const {
    const auto word = text(option);
    if (!word) return std::nullopt;
    const auto value = parse_value(*word);
    if (!value.is_integer() || value.integer() < least) {
        throw InputError(
            fmt::format("--{} takes a whole number from {}, not \"{}\"", option, least, *word));
    }
    return value.integer();
}

std::optional<double> Arguments::seconds(const std::string& option) const {
    const auto word = text(option);
    if (!word) return std::nullopt;
    const std::map<std::string, double> units{{"", 1},     {"ms", 1e-3}, {"s", 1},    {"m", 60},
                                              {"min", 60}, {"h", 3600},  {"d", 86400}};
    const auto digits = word->find_last_of("0123456789") + 1;
    const auto number = parse_value(word->substr(0, digits));
    const auto unit = units.find(word->substr(digits));
    if (unit == units.end() || number.is_string() || number.number() <= 0) {
        throw InputError(fmt::format(
            "--{} takes a time such as 500ms, 30s, 5m, 2h or 90d, not \"{}\"", option, *word));
    }
    return number.number() * unit->second;
}

std::vector<Option> all_options(const Command& command) {
    auto options = command.options;
    options.push_back({.name = "json", .help = "print the result as one JSON document"});
    options.push_back({.name = "wide", .help = "print every param of a Config, and cut no text"});
    options.push_back({.name = "help", .help = "print this help", .letter = 'h'});
    return options;
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
    const auto options = all_options(command);
    Arguments arguments;
    const auto own_end = command.passes_on ? std::ranges::find(words, "--") : words.end();
    if (own_end != words.end()) arguments.passed.assign(own_end + 1, words.end());
    for (const auto& found : split_options(options, {words.begin(), own_end})) {
        auto& values =
            found.string_key.empty() ? arguments.words : arguments.options[found.string_key];
        values.insert(values.end(), found.value.begin(), found.value.end());
    }
    if (arguments.has("help")) return arguments;
    for (const auto& option : options) check_option(option, arguments.all(option.name));
    if (arguments.words.size() < command.least_words) {
        throw InputError(fmt::format("too few words; usage: {}", usage_text(command)));
    }
    if (arguments.words.size() > command.most_words) {
        throw InputError(fmt::format("unexpected word \"{}\"; usage: {}",
                                     arguments.words[command.most_words], usage_text(command)));
    }
    return arguments;
}

}  // namespace ktune::cli
