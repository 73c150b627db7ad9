#include "tuner/expr/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "tuner/base/error.hpp"
#include "tuner/expr/expr.hpp"

namespace ktune {
namespace {

constexpr std::size_t longest_expr = 4096;

constexpr auto expr_keywords =
    std::to_array<std::string_view>({"and", "or", "not", "in", "if", "else"});
constexpr auto expr_booleans = std::to_array<std::string_view>({"true", "True", "false", "False"});

struct Spelling {
    std::string_view text;
    std::string_view fix;  ///< Set for what the language lacks.
};

/// The longer first.
constexpr auto expr_symbols = std::to_array<Spelling>({
    {"&&", "write \"and\""},
    {"||", "write \"or\""},
    {"**"},
    {"//"},
    {"<<"},
    {">>"},
    {"<="},
    {">="},
    {"=="},
    {"!="},
    {"!", "write \"not\""},
    {"=", "write \"==\""},
    {"^", "a power is \"**\""},
    {"?", "write \"a if c else b\""},
    {"+"},
    {"-"},
    {"*"},
    {"/"},
    {"%"},
    {"&"},
    {"|"},
    {"<"},
    {">"},
    {"("},
    {")"},
    {"["},
    {"]"},
    {","},
});

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
bool is_word_letter(char c) {
    return c == '_' || is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

bool is_among(std::string_view word, std::span<const std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

ExprToken word_token(std::string_view rest) {
    const auto ends = [](char c) { return !is_word_letter(c) && c != '.'; };
    const std::string_view word(rest.begin(), std::ranges::find_if(rest, ends));
    if (is_among(word, expr_booleans)) return {ExprToken::Kind::literal, word, parse_value(word)};
    return {is_among(word, expr_keywords) ? ExprToken::Kind::symbol : ExprToken::Kind::name, word};
}

ExprToken number_token(std::string_view rest) {
    const bool is_hex = rest.starts_with("0x") || rest.starts_with("0X");
    std::size_t length = 1;
    for (; length < rest.size(); ++length) {
        const char c = rest[length];
        const bool signs_exponent =
            (c == '+' || c == '-') && !is_hex && (rest[length - 1] | 0x20) == 'e';
        if (!is_word_letter(c) && c != '.' && !signs_exponent) break;
    }
    const auto word = rest.substr(0, length);
    std::string digits(word.substr(is_hex ? 2 : 0));
    std::erase(digits, '_');
    const auto* last = digits.data() + digits.size();

    std::int64_t whole = 0;
    double real = 0;
    const bool is_real = !is_hex && digits.find_first_of(".eE") != std::string::npos;
    const auto [end, error] = is_real
                                  ? std::from_chars(digits.data(), last, real)
                                  : std::from_chars(digits.data(), last, whole, is_hex ? 16 : 10);
    if (error == std::errc::result_out_of_range) {
        throw InputError(fmt::format("{} is out of range: numbers have 64 bits", word));
    }
    if (error != std::errc() || end != last) {
        throw InputError(
            fmt::format("\"{}\" is not a number; write it like 1024, 0.5 or 1e6", word));
    }
    return {ExprToken::Kind::literal, word, is_real ? Value(real) : Value(whole)};
}

ExprToken string_token(std::string_view rest) {
    const auto close = rest.find(rest[0], 1);
    if (close == std::string_view::npos) {
        throw InputError(fmt::format("a string lacks its closing {}", rest[0]));
    }
    return {ExprToken::Kind::literal, rest.substr(0, close + 1),
            std::string(rest.substr(1, close - 1))};
}

ExprToken first_token(std::string_view rest) {
    if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
        return number_token(rest);
    }
    if (is_word_letter(rest[0])) return word_token(rest);
    if (rest[0] == '\'' || rest[0] == '"') return string_token(rest);
    for (const auto& [text, fix] : expr_symbols) {
        if (!rest.starts_with(text)) continue;
        if (!fix.empty()) throw InputError(fmt::format("there is no \"{}\"; {}", text, fix));
        return {ExprToken::Kind::symbol, text};
    }
    if (rest[0] < '!' || rest[0] > '~') {
        throw InputError(
            "an expression takes plain ASCII; retype any curly quote, dash or odd space");
    }
    throw InputError(fmt::format("unexpected \"{}\"", rest[0]));
}

}  // namespace

std::vector<ExprToken> split_expr(std::string_view text) {
    if (text.size() > longest_expr) {
        throw InputError(fmt::format("an expression may have {} characters, and this one has {}",
                                     longest_expr, text.size()),
                         "limit");
    }
    std::vector<ExprToken> tokens;
    for (std::size_t place = 0;
         (place = text.find_first_not_of(" \t\r\n", place)) != std::string_view::npos;
         place += tokens.back().text.size()) {
        tokens.push_back(first_token(text.substr(place)));
    }
    tokens.emplace_back();
    return tokens;
}

bool is_name(std::string_view word) {
    return !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, is_word_letter) &&
           !is_among(word, expr_keywords) && !is_among(word, expr_booleans);
}

}  // namespace ktune
