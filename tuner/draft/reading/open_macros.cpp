#include "tuner/draft/reading/open_macros.hpp"

#include <algorithm>
#include <sstream>

#include "tuner/plan/type.hpp"

namespace ktune {
namespace {

bool is_users_macro(const std::string& word) {
    const auto begins = [&](std::string_view prefix) { return word.starts_with(prefix); };
    return is_word_token(word) && word != "defined" && word != "true" && word != "false" &&
           std::ranges::none_of(std::initializer_list<std::string_view>{"_", "cl_", "CL_", "FP_"},
                                begins);
}

/// The word or the bracket that first follows `name` in code: a type has a name after it.
std::string follower_of(const std::string& name, const std::vector<SourceLine>& lines) {
    for (const auto& line : lines) {
        const auto& tokens = line.tokens;
        for (std::size_t place = 1; line.directive.empty() && place < tokens.size(); ++place) {
            if (tokens[place - 1] == name && (is_word_token(tokens[place]) || tokens[place] == "("))
                return tokens[place];
        }
    }
    return "";
}

/// The name of the macro, the type or the function that a line begins to define, if any.
std::string defined_by(const SourceLine& line) {
    const auto& tokens = line.tokens;
    if (tokens.size() < 3) return "";
    if (!line.directive.empty()) return line.directive == "define" ? tokens[2] : "";
    if (tokens[0] == "typedef") return tokens.rbegin()[1];
    const auto bracket = std::ranges::find_if_not(tokens, is_word_token);
    const bool is_head = bracket - tokens.begin() > 1 && bracket != tokens.end() &&
                         *bracket == "(" && tokens[0] != "return" && tokens[0] != "else";
    return is_head ? bracket[-1] : "";
}

}  // namespace

MacroTests read_macro_tests(const std::vector<SourceLine>& lines) {
    MacroTests tests;
    std::vector<TokenList> chains;
    for (const auto& line : lines) {
        const auto& tokens = line.tokens;
        if (line.directive.starts_with("if")) chains.emplace_back();
        if (line.directive == "endif" && !chains.empty()) chains.pop_back();
        for (std::size_t place = 2; line.opens_branch() && place < tokens.size(); ++place) {
            if (!is_users_macro(tokens[place]) || chains.empty()) continue;
            const bool asks = line.directive.ends_with("def") || tokens[place - 1] == "defined" ||
                              (tokens[place - 1] == "(" && tokens[place - 2] == "defined");
            (asks ? tests.asked : tests.valued).insert(tokens[place]);
            chains.back().push_back(tokens[place]);
        }
        const auto defined = defined_by(line);
        for (const auto& chain : chains) {
            for (const auto& name : defined.empty() ? TokenList() : chain) {
                tests.chooses[name].insert(defined);
                if (tokens[0] == "typedef" || find_type(tokens.back()))
                    tests.choose_types.insert(name);
            }
        }
        for (std::size_t place = 1; place + 1 < tokens.size(); ++place) {
            const auto number = whole_token(tokens[place + 1]);
            if (!number || (tokens[place] != "==" && tokens[place] != "!=")) continue;
            auto& numbers = tests.compared[tokens[place - 1]];
            if (std::ranges::count(numbers, *number) == 0) numbers.push_back(*number);
        }
    }
    for (auto& [name, numbers] : tests.compared) {
        if (numbers.size() == 1) numbers.push_back(numbers[0] == 0 ? 1 : 0);
        std::ranges::sort(numbers);
    }
    return tests;
}

MacroValues undeclared_macros(const std::string& log, const std::vector<SourceLine>& lines,
                              const MacroTests& tests) {
    MacroValues macros;
    std::istringstream stream(log);
    for (std::string line; std::getline(stream, line);) {
        if (line.find("error") == std::string::npos) continue;
        // NVRTC says `identifier "N" is undefined`.
        if (line.ends_with("\" is undefined")) {
            std::ranges::replace(line, '"', '\'');
            line.insert(std::min(line.find("identifier '"), line.size()), "undeclared ");
        }
        const auto type_at = line.find("unknown type name '");
        const auto at = std::min(type_at, line.find("undeclared identifier '"));
        // Any other error may be the cause of those that follow it, and so may a missing type.
        if (at == std::string::npos) break;
        const auto start = line.find('\'', at) + 1;
        const auto name = line.substr(start, line.find('\'', start) - start);
        const auto follower = follower_of(name, lines);
        if (name.empty() || follower == "(") break;
        if (at == type_at || !follower.empty()) {
            macros[name] = "float";
            break;
        }
        macros[name] =
            std::to_string(tests.compared.contains(name) ? tests.compared.at(name)[0] : 1);
    }
    return macros;
}

}  // namespace ktune
