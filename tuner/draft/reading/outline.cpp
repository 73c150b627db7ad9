#include "tuner/draft/reading/outline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "tuner/plan/type.hpp"
#include "tuner/spec/sources/code.hpp"

namespace ktune {
namespace {

/// Macros past these stay as they are written, and the draft asks about what they hide.
constexpr std::size_t most_expanded_tokens = 1 << 20;
constexpr std::size_t deepest_expansion = 64;

/// Marks a name that is no part of the code: one in a directive or in a branch that was not taken.
constexpr char aside = '`';

class MacroExpander {
public:
    void define(const SourceLine& line) {
        const auto& name = line.tokens[2];
        auto body = TokenSpan(line.tokens).subspan(3);
        auto& macro = macros_[name] = {};
        macro.is_call = line.text.substr(line.text.find(name, line.text.find("define") + 6))
                            .starts_with(name + '(');
        if (macro.is_call) {
            const auto head = body.first(token_end(body, 0));
            std::ranges::copy_if(head, std::back_inserter(macro.params), is_word_token);
            body = body.subspan(head.size());
        }
        macro.body.assign(body.begin(), body.end());
    }

    void undefine(const std::string& name) { macros_.erase(name); }

    /// Each macro's name stays as an aside, but within the arguments of another.
    void expand(TokenSpan tokens, TokenList& out) {
        for (std::size_t place = 0; place < tokens.size(); ++place) {
            const auto found = macros_.find(tokens[place]);
            const bool is_called = place + 1 < tokens.size() && tokens[place + 1] == "(";
            if (found == macros_.end() || (found->second.is_call && !is_called) ||
                made_ > most_expanded_tokens || open_.size() > deepest_expansion ||
                std::ranges::count(open_, found->first) != 0) {
                out.push_back(tokens[place]);
                continue;
            }
            std::vector<TokenSpan> given;
            if (found->second.is_call) {
                const auto end = std::max(token_end(tokens, place + 1), place + 3);
                given = split_tokens(tokens.subspan(place + 2, end - place - 3), ",");
                place = end - 1;
            }
            open_.emplace_back();
            const auto body = filled(found->second, given);
            open_.back() = found->first;
            if (std::ranges::count(open_, "") == 0) out.push_back(aside + found->first);
            expand(body, out);
            open_.pop_back();
        }
    }

private:
    struct Macro {
        bool is_call = false;
        TokenList params;
        TokenList body;
    };

    TokenList filled(const Macro& macro, const std::vector<TokenSpan>& given) {
        TokenList body;
        for (const auto& token : macro.body) {
            const auto start = body.size();
            const std::size_t index = std::ranges::find(macro.params, token) - macro.params.begin();
            if (index < std::min(given.size(), macro.params.size())) {
                expand(given[index], body);
            } else {
                body.push_back(token);
            }
            if (start >= 2 && start < body.size() && body[start - 1] == "##") {
                body[start - 2] += body[start];
                const auto sign = body.begin() + static_cast<std::ptrdiff_t>(start) - 1;
                body.erase(sign, sign + 2);
            }
        }
        made_ += body.size() + 1;
        return body;
    }

    std::map<std::string, Macro> macros_;
    TokenList open_;
    std::size_t made_ = 0;
};

TokenList without_attributes(TokenSpan tokens) {
    TokenList kept;
    for (std::size_t place = 0; place < tokens.size(); ++place) {
        if (tokens[place] == "__attribute__") {
            place = token_end(tokens, place + 1) - 1;
        } else {
            kept.push_back(tokens[place]);
        }
    }
    return kept;
}

/// Only the names are read. The compiler tells the types, the lengths and the offsets.
std::vector<DeclaredMember> declared_members(TokenSpan body) {
    std::vector<DeclaredMember> members;
    for (const auto declaration : split_tokens(body, ";")) {
        for (const auto part : split_tokens(declaration, ",")) {
            DeclaredMember member;
            for (std::size_t place = 0; place < part.size(); place = token_end(part, place)) {
                if (is_word_token(part[place])) member.name = part[place];
                member.rank += part[place] == "[" ? 1 : 0;
            }
            if (!part.empty()) members.push_back(member);
        }
    }
    return members;
}

void add_declaration(Outline& outline, TokenSpan declaration) {
    outline.in_declarations.insert(declaration.begin(), declaration.end());
    const auto tokens = without_attributes(declaration);
    const std::size_t open = std::ranges::find(tokens, "{") - tokens.begin();
    const std::size_t word = std::ranges::find(tokens, "struct") - tokens.begin();
    if (open == tokens.size() || word > open || open > word + 2) return;
    const auto end = std::max(token_end(tokens, open), open + 2);
    const auto members = declared_members(TokenSpan(tokens).subspan(open + 1, end - open - 2));
    if (tokens[0] == "typedef" && end < tokens.size() && is_word_token(tokens[end])) {
        outline.structs[tokens[end]] = members;
    } else if (open == word + 2) {
        outline.structs["struct " + tokens[word + 1]] = members;
    }
}

/// Takes the declarations and the functions out of the expanded code.
void add_items(Outline& outline, TokenSpan code) {
    TokenList item;
    std::set<std::string> asides;
    std::ptrdiff_t depth = 0;
    std::size_t open = 0;
    std::vector<std::string> scopes{""};
    for (const auto& token : code) {
        if (token[0] == aside) {
            asides.insert(token.substr(1));
            continue;
        }
        if (item.empty()) asides.clear();
        if (depth == 0 && token == "}" && scopes.size() > 1) {
            scopes.pop_back();
            continue;
        }
        if (depth == 0 && token == "{" && !item.empty() &&
            (item[0] == "namespace" || item.back() == "\"C\"")) {
            std::string name;
            for (std::size_t i = 1; item[0] == "namespace" && i < item.size(); ++i) name += item[i];
            if (!name.empty()) outline.namespaces.insert(scopes.back() + name);
            scopes.push_back(scopes.back() + name + (name.empty() ? "" : "::"));
            item.clear();
            continue;
        }
        if (token == ";" && depth == 0) outline.variables.emplace_back(scopes.back(), item);
        if (token == "{" && depth++ == 0) open = item.size();
        item.push_back(token);
        if (token == ";" && depth == 0) add_declaration(outline, std::exchange(item, {}));
        if (token != "}" || --depth != 0) continue;
        const TokenSpan head(item.data(), open);
        const auto plain = without_attributes(head);
        const auto bracket = std::ranges::find(plain, "(");
        if (bracket == plain.begin() || bracket == plain.end() || plain.back() != ")") continue;
        asides.insert(item.begin(), item.end());
        outline.functions.push_back({bracket[-1],
                                     {head.begin(), head.end()},
                                     {item.begin() + std::ssize(head), item.end()},
                                     asides,
                                     scopes.back()});
        item.clear();
    }
}

}  // namespace

bool is_word_token(std::string_view token) {
    return std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_';
}

std::optional<std::int64_t> whole_token(const std::string& token) {
    char* end = nullptr;
    const auto number = std::strtoll(token.c_str(), &end, 0);
    const bool is_whole = std::isdigit(static_cast<unsigned char>(token[0])) != 0 &&
                          std::string_view(end).find_first_not_of("uUlL") == std::string::npos;
    return is_whole ? std::optional<std::int64_t>(number) : std::nullopt;
}

std::size_t token_end(TokenSpan tokens, std::size_t place) {
    for (int depth = 0; place < tokens.size();) {
        const auto& token = tokens[place++];
        depth += static_cast<int>(token == "(" || token == "[" || token == "{") -
                 static_cast<int>(token == ")" || token == "]" || token == "}");
        if (depth <= 0) break;
    }
    return std::min(place, tokens.size());
}

std::vector<TokenSpan> split_tokens(TokenSpan tokens, std::string_view sign) {
    std::vector<TokenSpan> parts;
    std::size_t start = 0;
    for (std::size_t place = 0; place < tokens.size(); place = token_end(tokens, place)) {
        if (tokens[place] != sign) continue;
        parts.push_back(tokens.subspan(start, place - start));
        start = place + 1;
    }
    parts.push_back(tokens.subspan(start));
    return parts;
}

std::vector<SourceLine> source_lines(std::string_view text) {
    constexpr std::string_view long_signs =
        " ++ -- += -= *= /= %= &= |= ^= << >> <<= >>= <= >= == != && || -> ## ";
    std::vector<SourceLine> lines;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = logical_line_end(text, start);
        auto& line = lines.emplace_back(SourceLine{.text = text.substr(start, end - start)});
        const char* last_end = nullptr;
        for (const auto token : code_tokens(line.text)) {
            if (token.data() == last_end &&
                long_signs.find(fmt::format(" {}{} ", line.tokens.back(), token)) !=
                    std::string_view::npos) {
                line.tokens.back() += token;
            } else {
                line.tokens.emplace_back(token);
            }
            last_end = token.data() + token.size();
        }
        if (line.tokens.size() > 1 && line.tokens[0] == "#") line.directive = line.tokens[1];
    }
    return lines;
}

std::vector<OutlinedFunction> Outline::reached_from(const std::string& name) const {
    const auto found = std::ranges::find(functions, name, &OutlinedFunction::name);
    std::vector<OutlinedFunction> reached{found == functions.end() ? OutlinedFunction() : *found};
    std::vector<bool> is_reached(functions.size());
    for (std::size_t caller = 0; caller < reached.size(); ++caller) {
        for (std::size_t i = 0; i < functions.size(); ++i) {
            const auto& called = functions[i].name;
            if (is_reached[i] || called == name || !reached[caller].names.contains(called))
                continue;
            is_reached[i] = true;
            reached.push_back(functions[i]);
        }
    }
    return reached;
}

Outline read_outline(const std::vector<SourceLine>& lines, const std::vector<std::int64_t>& taken) {
    Outline outline;
    MacroExpander macros;
    TokenList code;
    TokenList waiting;  // A call of a macro may span lines, so code is expanded at each directive.
    std::map<std::string, std::string> first_values;
    std::vector<bool> live{true};
    std::size_t branch = 0;
    for (const auto& line : lines) {
        const auto& tokens = line.tokens;
        if (line.directive.empty() && live.back()) {
            waiting.insert(waiting.end(), tokens.begin(), tokens.end());
            continue;
        }
        macros.expand(std::exchange(waiting, {}), code);
        for (const auto& token : tokens) code.push_back(aside + token);
        if ((line.directive.starts_with("el") || line.directive == "endif") && live.size() > 1)
            live.pop_back();
        if (line.opens_branch()) live.push_back(taken.at(branch++) != 0);
        if (!live.back() || tokens.size() < 3) continue;
        if (line.directive == "undef") macros.undefine(tokens[2]);
        if (line.directive != "define") continue;
        // A macro that takes a second value is expanded from there on.
        if (tokens.size() == 4 && (whole_token(tokens[3]) || find_type(tokens[3])) &&
            first_values.emplace(tokens[2], tokens[3]).first->second == tokens[3]) {
            outline.values[tokens[2]] = tokens[3];
        } else {
            outline.values.erase(tokens[2]);
            macros.define(line);
        }
    }
    macros.expand(waiting, code);
    add_items(outline, code);
    return outline;
}

}  // namespace ktune
