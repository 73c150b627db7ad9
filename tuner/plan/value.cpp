#include "tuner/plan/value.hpp"

#include <fmt/core.h>

#include "tuner/base/error.hpp"
#include "tuner/base/word.hpp"

namespace ktune {

bool Value::truth() const {
    return is_string() ? !std::get<std::string>(held_).empty() : number() != 0;
}

std::int64_t Value::integer() const {
    if (const auto* whole = std::get_if<std::int64_t>(&held_)) return *whole;
    const auto whole = is_string() ? std::nullopt : as_integer(number());
    if (!whole) throw InputError(fmt::format("\"{}\" is not a whole number", text()));
    return *whole;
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
    auto read = read_word(word);
    if (!read) throw InputError(fmt::format("{} is too large: whole numbers have 64 bits", word));
    return std::visit([](auto& held) { return Value(std::move(held)); }, *read);
}

}  // namespace ktune
