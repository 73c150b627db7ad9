#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

/// Reading what a user types. It is all in this header, since libktune shares it.
namespace ktune {

using Word = std::variant<std::int64_t, bool, double, std::string>;

/// The number that is all of `text`.
template <class Number>
std::optional<Number> read_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Nothing for a fraction, or a number past 64 bits.
inline std::optional<std::int64_t> as_integer(double number) {
    if (number != std::floor(number) || std::abs(number) >= 0x1p63) return std::nullopt;
    return static_cast<std::int64_t>(number);
}

/// Reads `true`, `0.5`, or a whole number (`1e6`, `2^20`, `2**20`, `1_000_000`). Any other word is
/// a string. Gives nothing for a whole number past 64 bits.
inline std::optional<Word> read_word(std::string_view word) {
    if (word == "true" || word == "True") return true;
    if (word == "false" || word == "False") return false;
    if (word.find_first_of("+-.0123456789") != 0) return std::string(word);
    std::string digits(word.substr(word.starts_with('+') ? 1 : 0));
    std::erase(digits, '_');
    if (const auto whole = read_number<std::int64_t>(digits)) return *whole;
    if (const auto sign = std::min(digits.find('^'), digits.find("**")); sign < digits.size()) {
        const auto base = read_number<std::uint32_t>(digits.substr(0, sign));
        const auto exponent =
            read_number<std::uint16_t>(digits.substr(sign + (digits[sign] == '*' ? 2 : 1)));
        if (!base || !exponent) return std::string(word);
        std::int64_t power = 1;
        for (unsigned step = 0; step < *exponent; ++step) {
            if (__builtin_mul_overflow(power, *base, &power)) return std::nullopt;
        }
        return power;
    }
    const auto real = read_number<double>(digits);
    if (!real || !std::isfinite(*real)) return std::string(word);
    if (digits.find_first_of(".eE") == std::string::npos) return std::nullopt;
    const bool has_exponent = digits.find_first_of("eE") != std::string::npos;
    if (const auto whole = as_integer(*real); whole && has_exponent) return *whole;
    return *real;
}

}  // namespace ktune
