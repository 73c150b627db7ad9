#include "tuner/plan/value.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <optional>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

constexpr double two_to_the_63 = 9223372036854775808.0;

bool fits_integer(double number) {
    return number == std::floor(number) && std::abs(number) < two_to_the_63;
}

template <class Number>
std::optional<Number> read_whole_word(std::string_view word) {
    Number number{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
    return number;
}

[[noreturn]] void refuse_large_word(std::string_view word) {
    throw InputError(fmt::format("{} is too large: whole numbers have 64 bits", word));
}

std::optional<std::int64_t> read_power_word(std::string_view word) {
    const auto sign = word.find_first_of("^*");
    if (sign == std::string_view::npos) return std::nullopt;
    if (word[sign] == '*' && !word.substr(sign).starts_with("**")) return std::nullopt;
    const auto base = read_whole_word<std::uint32_t>(word.substr(0, sign));
    const auto exponent =
        read_whole_word<std::uint16_t>(word.substr(sign + 1 + (word[sign] == '*')));
    if (!base || !exponent) return std::nullopt;
    std::int64_t power = 1;
    for (unsigned i = 0; i < *exponent; ++i) {
        if (__builtin_mul_overflow(power, *base, &power)) refuse_large_word(word);
    }
    return power;
}

}  // namespace

bool Value::truth() const {
    return is_string() ? !std::get<std::string>(held_).empty() : number() != 0;
}

std::int64_t Value::integer() const {
    if (const auto* whole = std::get_if<std::int64_t>(&held_)) return *whole;
    if (is_string() || !fits_integer(number())) {
        throw InputError(fmt::format("\"{}\" is not a whole number", text()));
    }
    return static_cast<std::int64_t>(number());
}

double Value::number() const {
    if (const auto* whole = std::get_if<std::int64_t>(&held_)) return static_cast<double>(*whole);
    if (const auto* real = std::get_if<double>(&held_)) return *real;
    if (const auto* flag = std::get_if<bool>(&held_)) return *flag ? 1 : 0;
    throw InputError(fmt::format("\"{}\" is not a number", text()));
}

std::string Value::text() const {
    if (is_string()) return std::get<std::string>(held_);
    if (is_bool()) return truth() ? "true" : "false";
    if (is_integer()) return std::to_string(integer());
    auto digits = fmt::format("{}", number());
    if (digits.find_first_of(".en") == std::string::npos) digits += ".0";
    return digits;
}

std::string to_text(const Values& values) {
    std::string words;
    for (const auto& [name, value] : values) {
        words += fmt::format("{}{}={}", words.empty() ? "" : " ", name, value.text());
    }
    return words;
}

Value parse_value(std::string_view word) {
    if (word == "true" || word == "True") return true;
    if (word == "false" || word == "False") return false;
    std::string digits(word);
    if (digits.find_first_of("+-.0123456789") != 0) return digits;
    std::erase(digits, '_');
    if (digits.starts_with('+')) digits.erase(0, 1);
    if (const auto whole = read_whole_word<std::int64_t>(digits)) return *whole;
    if (const auto power = read_power_word(digits)) return *power;
    const auto real = read_whole_word<double>(digits);
    if (!real || !std::isfinite(*real)) return std::string(word);
    if (digits.find_first_of(".eE") == std::string::npos) refuse_large_word(word);
    const bool has_exponent = digits.find_first_of("eE") != std::string::npos;
    if (has_exponent && fits_integer(*real)) return static_cast<std::int64_t>(*real);
    return *real;
}

}  // namespace ktune
