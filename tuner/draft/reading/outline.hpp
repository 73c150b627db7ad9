#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tuner/plan/language.hpp"

/// A source as the compiler saw it: the branches that it took, with their macros expanded.
namespace ktune {

using TokenList = std::vector<std::string>;
using TokenSpan = std::span<const std::string>;

[[nodiscard]] bool is_word_token(std::string_view token);

/// The value of `12`, `12u` or `0xc`.
[[nodiscard]] std::optional<std::int64_t> whole_token(const std::string& token);

/// The place after the token at `place`, or after the whole group if it opens a bracket.
[[nodiscard]] std::size_t token_end(TokenSpan tokens, std::size_t place);

/// The parts between those `sign`s that stand in no bracket.
[[nodiscard]] std::vector<TokenSpan> split_tokens(TokenSpan tokens, std::string_view sign);

/// A line of a source without comments, with the lines that continue it.
struct SourceLine {
    std::string_view text;
    TokenList tokens;       ///< `+=` and the like are one token.
    std::string directive;  ///< `define`, `if`, ..; empty for code.

    [[nodiscard]] bool opens_branch() const {
        return directive.starts_with("if") || directive.starts_with("el");
    }
};

[[nodiscard]] std::vector<SourceLine> source_lines(std::string_view text);

struct OutlinedFunction {
    std::string name;
    TokenList head;
    TokenList body;
    std::set<std::string> names;  ///< Also of macros, and in directives and branches not taken.
    std::string scope = {};       ///< In CUDA, its namespaces: `outer::inner::`.
};

struct DeclaredMember {
    std::string name;
    std::size_t rank = 0;  ///< How many `[..]` follow it.
};

struct Outline {
    std::vector<OutlinedFunction> functions;
    std::map<std::string, std::vector<DeclaredMember>> structs;  ///< `Hit`, or `struct hit`.

    /// Macros that are one whole number or one type. They may be tuned, so they are not expanded.
    std::map<std::string, std::string> values;
    std::set<std::string> in_declarations;  ///< Named by types and tables outside the functions.

    Language language = Language::opencl;
    std::set<std::string> namespaces;                          ///< `outer::inner`
    std::vector<std::pair<std::string, TokenList>> variables;  ///< Each with its scope.

    /// The function of that name, which is empty if none was found, and all that it calls.
    [[nodiscard]] std::vector<OutlinedFunction> reached_from(const std::string& name) const;
};

/// `taken` has a 1 or a 0 for each line that opens a branch.
[[nodiscard]] Outline read_outline(const std::vector<SourceLine>& lines,
                                   const std::vector<std::int64_t>& taken);

}  // namespace ktune
