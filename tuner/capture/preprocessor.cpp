#include "tuner/capture/preprocessor.hpp"

#include <algorithm>
#include <sstream>

#include "tuner/base/error.hpp"
#include "tuner/base/text.hpp"
#include "tuner/capture/condition.hpp"
#include "tuner/spec/sources/code.hpp"

namespace ktune::capture {
namespace {

constexpr std::size_t deepest_include = 64;
constexpr std::size_t most_read_bytes = 64 << 20;

/// Compilers allow spaces between the backslash and the line's end.
std::string with_lines_joined(const std::string& text) {
    std::string joined;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto end = text[at] == '\\' ? text.find_first_not_of(" \t", at + 1) : at;
        if (end != at && end != std::string::npos && text[end] == '\n') {
            at = end;
        } else {
            joined += text[at];
        }
    }
    return joined;
}

/// One line for each directive, and no comments.
std::string bare_code(const std::string& bytes) {
    const auto text = plain_text(bytes);
    auto code = with_lines_joined(blank_comments(with_lines_joined(text)));
    // The first can continue a comment. The others are rare ways to write # and brackets, or to
    // bring a macro back.
    if (text.find("?\?/") != std::string::npos) throw Error("it has a trigraph");
    for (const std::string sign : {"?\?=", "?\?<", "?\?>", "%:", "<%", "%>", "pop_macro"}) {
        if (code.find(sign) != std::string::npos) throw Error("it has " + sign);
    }
    return code;
}

class Preprocessor {
public:
    Preprocessor(const ProgramFiles& program, const DeviceMacros& device,
                 std::set<std::string>& unknown)
        : program_(program), macros_(device, unknown) {}

    std::string run() {
        for (const auto& option : program_.options) take_option(option);
        read(program_.source, 0);
        flush();
        return std::move(code_);
    }

private:
    enum class Branch { taken, awaited, past };

    void take_option(const std::string& option) {
        if (option.find_first_of("\\'") != std::string::npos || option.starts_with("-i") ||
            option.starts_with("-x") || option.find("++") != std::string::npos) {
            throw Error("it is built with " + option);
        }
        if (option.starts_with("-U")) macros_.undefine(split_code(option.substr(2)).at(0).text);
        auto definition = definition_in(option);
        if (definition.empty()) return;
        if (definition.find('=') == std::string::npos) definition += "=1";
        definition[definition.find('=')] = ' ';
        macros_.define(split_code(bare_code(definition)));
    }

    [[nodiscard]] bool is_active() const {
        return branches_.empty() || branches_.back() == Branch::taken;
    }

    void read(const std::string& text, std::size_t depth) {
        read_bytes_ += text.size();
        if (depth > deepest_include || read_bytes_ > most_read_bytes) {
            throw Error("it includes too much");
        }
        std::istringstream lines(bare_code(text));
        for (std::string line; std::getline(lines, line);) {
            const auto tokens = split_code(line);
            if (is_active()) refuse_odd_names(tokens);
            if (tokens.empty() || tokens[0].text != "#") {
                if (is_active()) pending_.insert(pending_.end(), tokens.begin(), tokens.end());
                continue;
            }
            pending_.emplace_back();
            if (tokens.size() == 1) continue;
            const auto& directive = tokens[1].text;
            const Tokens rest(tokens.begin() + 2, tokens.end());
            if (directive.starts_with("if") || directive.starts_with("el") ||
                directive == "endif") {
                branch(directive, rest);
            } else if (is_active()) {
                obey(directive, rest, text, depth);
            }
        }
    }

    /// Compilers take more letters in a name than `code_tokens` does.
    static void refuse_odd_names(const Tokens& tokens) {
        if (std::ranges::any_of(tokens, [](const Token& token) {
                return token.text == "$" || static_cast<unsigned char>(token.text[0]) > 127;
            })) {
            throw Error("it has a name with a $ or a letter outside ASCII");
        }
    }

    /// `test` is "", "def" or "ndef".
    bool holds(const std::string& test, const Tokens& rest) {
        if (rest.empty()) throw Error("an #if has no condition");
        if (!test.empty()) return macros_.is_defined(rest[0].text) == (test == "def");
        const auto tokens = macros_.expand_condition(rest);
        std::vector<std::string> words(tokens.size());
        std::ranges::transform(tokens, words.begin(), &Token::text);
        return condition_holds(words);
    }

    void branch(const std::string& directive, const Tokens& rest) {
        if (directive == "if" || directive == "ifdef" || directive == "ifndef") {
            if (!is_active()) return branches_.push_back(Branch::past);
            return branches_.push_back(holds(directive.substr(2), rest) ? Branch::taken
                                                                        : Branch::awaited);
        }
        if (branches_.empty() ||
            (directive != "endif" && directive != "else" && directive != "elif")) {
            throw Error("it has an unexpected #" + directive);
        }
        auto& state = branches_.back();
        if (directive == "endif") return branches_.pop_back();
        if (state != Branch::awaited) {
            state = Branch::past;
        } else if (directive == "else" || holds("", rest)) {
            state = Branch::taken;
        }
    }

    void obey(const std::string& directive, const Tokens& rest, const std::string& file,
              std::size_t depth) {
        if (directive == "pragma" && !rest.empty() && rest[0].text == "once") once_.insert(&file);
        if (directive == "pragma" || directive == "line" || directive == "warning" ||
            directive.find_first_not_of("0123456789") == std::string::npos) {
            return;
        }
        flush();
        if (directive == "define") return macros_.define(rest);
        if (directive == "undef" && !rest.empty()) return macros_.undefine(rest[0].text);
        // After an #error, the compiler would have stopped: it took other branches than we did.
        if (directive != "include") throw Error("it has an unexpected #" + directive);
        std::string name;
        for (const auto& token : rest) name += token.text;
        const auto found =
            program_.includes.find(name.size() < 2 ? "" : name.substr(1, name.size() - 2));
        if (found == program_.includes.end() || (name[0] != '"' && name[0] != '<')) {
            throw Error("the include " + name + " was not found");
        }
        if (!once_.contains(&found->second)) read(found->second, depth + 1);
    }

    void flush() {
        for (const auto& token : macros_.expand(pending_)) code_ += token.text + ' ';
        pending_.clear();
    }

    const ProgramFiles& program_;
    Macros macros_;
    std::vector<Branch> branches_;
    std::set<const std::string*> once_;
    Tokens pending_;  ///< Read since the macros last changed.
    std::string code_;
    std::size_t read_bytes_ = 0;
};

}  // namespace

// Which names matter depends on the branches taken, so it reads until it meets no new one.
std::string preprocess(const ProgramFiles& program, DeviceMacros& known, const MacroProbe& probe) {
    while (true) {
        std::set<std::string> unknown;
        try {
            auto code = Preprocessor(program, known, unknown).run();
            if (unknown.empty()) return code;
        } catch (const Error&) {
            if (unknown.empty()) throw;
        }
        probe(unknown, known);
    }
}

}  // namespace ktune::capture
