#include "tuner/capture/macros.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <variant>

#include "tuner/base/error.hpp"
#include "tuner/spec/sources/code.hpp"

namespace ktune::capture {
namespace {

constexpr std::size_t most_made_tokens = 8'000'000;
constexpr std::size_t deepest_expansion = 200;

bool is_identifier(const Token& token) {
    return std::isalpha(static_cast<unsigned char>(token.text[0])) != 0 || token.text[0] == '_';
}

/// Whether a driver could have a macro of this name that stands for a number.
bool may_be_devices(const Token& token) {
    return is_identifier(token) &&
           (token.text.starts_with('_') || token.text.starts_with("cl_") ||
            std::ranges::any_of(token.text, [](unsigned char c) { return std::isupper(c) != 0; }));
}

}  // namespace

Tokens split_code(std::string_view code) {
    constexpr std::array<std::string_view, 11> long_signs{
        "##", "&&", "||", "<<", ">>", "<=", ">=", "==", "!=", "..", "..."};
    Tokens tokens;
    const char* last_end = nullptr;
    for (const auto word : code_tokens(code)) {
        const bool is_spaced = word.data() != last_end;
        last_end = word.data() + word.size();
        if (!is_spaced && word.size() == 1 && tokens.back().text.size() <= 2 &&
            std::ranges::count(long_signs, tokens.back().text + word[0]) != 0) {
            tokens.back().text += word;
        } else {
            tokens.push_back({std::string(word), is_spaced});
        }
    }
    return tokens;
}

/// The tokens that are still to be read. Each expansion is followed by a mark that closes its
/// macro.
class Macros::Input {
public:
    Input(Macros& macros, const Tokens& tokens)
        : macros_(macros), stack_(tokens.rbegin(), tokens.rend()) {}

    void open(Macro& macro, const Tokens& expansion) {
        macro.is_open = true;
        stack_.emplace_back(&macro);
        stack_.insert(stack_.end(), expansion.rbegin(), expansion.rend());
    }

    /// Null at the end.
    const Token* peek() {
        for (; !stack_.empty(); stack_.pop_back()) {
            if (const auto* token = std::get_if<Token>(&stack_.back())) return token;
            std::get<Macro*>(stack_.back())->is_open = false;
        }
        return nullptr;
    }

    Token take() {
        if (peek() == nullptr) throw Error("the arguments of a macro run into a directive");
        if (++macros_.made_tokens_ > most_made_tokens) throw Error("its macros expand too far");
        auto token = std::get<Token>(std::move(stack_.back()));
        stack_.pop_back();
        const auto own = macros_.own_.find(token.text);
        token.is_spent |= own != macros_.own_.end() && own->second && own->second->is_open;
        return token;
    }

private:
    Macros& macros_;
    std::vector<std::variant<Token, Macro*>> stack_;
};

void Macros::define(std::span<const Token> line) {
    if (line.empty()) throw Error("a #define has no name");
    Macro macro;
    std::size_t at = 1;
    if (line.size() > 1 && line[1].text == "(" && !line[1].is_spaced) {
        auto& parameters = macro.parameters.emplace();
        for (at = 2; at < line.size() && line[at].text != ")"; ++at) {
            if (line[at].text == "...") {
                macro.is_variadic = true;
                if (!is_identifier(line[at - 1])) parameters.emplace_back("__VA_ARGS__");
            } else if (line[at].text != ",") {
                parameters.push_back(line[at].text);
            }
        }
        at = std::min(at + 1, line.size());
    }
    macro.body.assign(line.begin() + at, line.end());
    own_[line[0].text] = std::move(macro);
}

void Macros::undefine(const std::string& name) {
    own_[name].reset();
}

const std::optional<std::string>& Macros::of_device(const std::string& name) {
    static const std::optional<std::string> undefined;
    if (name == "__LINE__" || name == "__COUNTER__" || name.starts_with("__has_")) {
        throw Error("what it compiles depends on " + name);
    }
    if (const auto known = device_.find(name); known != device_.end()) return known->second;
    unknown_.insert(name);
    return undefined;
}

bool Macros::is_defined(const std::string& name) {
    const auto own = own_.find(name);
    return own != own_.end() ? own->second.has_value() : of_device(name).has_value();
}

Macros::Macro* Macros::find(const std::string& name) {
    if (const auto own = own_.find(name); own != own_.end()) {
        return own->second ? &*own->second : nullptr;
    }
    if (!in_condition_ && !device_.contains(name)) return nullptr;
    const auto& value = of_device(name);
    if (!value) return nullptr;
    auto body = split_code(*value);
    // Drivers rename their built-in functions by macros, and we look for the standard's names.
    if (!in_condition_ && std::ranges::any_of(body, is_identifier)) return nullptr;
    return &devices_used_.emplace(name, Macro{.body = std::move(body)}).first->second;
}

Token Macros::read_defined(Input& input) {
    auto name = input.take();
    if (name.text == "(") {
        name = input.take();
        input.take();
    }
    return {is_defined(name.text) ? "1" : "0"};
}

std::vector<Tokens> Macros::read_arguments(Input& input, const Macro& macro) {
    const auto count = macro.parameters->size();
    std::vector<Tokens> arguments(1);
    input.take();
    for (int depth = 0;;) {
        auto token = input.take();
        depth += static_cast<int>(token.text == "(") - static_cast<int>(token.text == ")");
        if (depth < 0) break;
        if (depth == 0 && token.text == "," && !(macro.is_variadic && arguments.size() == count)) {
            arguments.emplace_back();
        } else if (!token.text.empty()) {
            arguments.back().push_back(std::move(token));
        }
    }
    arguments.resize(count);
    return arguments;
}

/// A macro of the device's may become a part of a name.
void Macros::note_pasted(const Tokens& argument) {
    for (const auto& token : argument) {
        if (may_be_devices(token) && !own_.contains(token.text))
            std::ignore = of_device(token.text);
    }
}

Tokens Macros::substitute(const Macro& macro, const std::vector<Tokens>& arguments) {
    const auto& body = macro.body;
    const auto argument_for = [&](const Token& token) -> const Tokens* {
        for (std::size_t at = 0; at < arguments.size(); ++at) {
            if ((*macro.parameters)[at] == token.text) return &arguments[at];
        }
        return nullptr;
    };
    Tokens result;
    bool has_left_side = false;
    for (std::size_t at = 0; at < body.size(); ++at) {
        if (body[at].text == "__VA_OPT__") throw Error("a macro uses __VA_OPT__");
        if (body[at].text == "##") continue;
        const bool joins_last = at > 0 && body[at - 1].text == "##";
        const bool joins_next = at + 1 < body.size() && body[at + 1].text == "##";
        Tokens piece{body[at]};
        if (macro.parameters && body[at].text == "#") {
            piece = {{"\"\""}};
            ++at;
        } else if (const auto* argument = argument_for(body[at])) {
            if (joins_last || joins_next) note_pasted(*argument);
            piece = joins_last || joins_next ? *argument : expand(*argument);
        }
        auto rest = piece.begin();
        // `, ## __VA_ARGS__` pastes nothing.
        if (joins_last && has_left_side && !piece.empty() && result.back().text != ",") {
            result.back() = {result.back().text + rest++->text};
        }
        result.insert(result.end(), rest, piece.end());
        has_left_side = !piece.empty() || (joins_last && has_left_side);
        if (result.size() > most_made_tokens) throw Error("its macros expand too far");
    }
    return result;
}

Tokens Macros::expand(const Tokens& tokens) {
    if (++depth_ > deepest_expansion) throw Error("its macros are nested too deeply");
    Tokens result;
    for (Input input(*this, tokens); input.peek() != nullptr;) {
        auto token = input.take();
        if (token.text.empty()) continue;
        if (in_condition_ && token.text == "defined") token = read_defined(input);
        auto* macro = is_identifier(token) && !token.is_spent ? find(token.text) : nullptr;
        const auto is_called = [&] { return input.peek() != nullptr && input.peek()->text == "("; };
        if (macro == nullptr || macro->is_open || (macro->parameters && !is_called())) {
            result.push_back(std::move(token));
            continue;
        }
        std::vector<Tokens> arguments;
        if (macro->parameters) arguments = read_arguments(input, *macro);
        input.open(*macro, substitute(*macro, arguments));
    }
    --depth_;
    return result;
}

Tokens Macros::expand_condition(const Tokens& tokens) {
    in_condition_ = true;
    auto result = expand(tokens);
    in_condition_ = false;
    return result;
}

}  // namespace ktune::capture
