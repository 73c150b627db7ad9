#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace ktune {

/// What an expression gives, and what a param, a size or a choice holds.
class Value {
public:
    Value() = default;
    Value(bool value) : held_(value) {}
    template <std::integral Integer>
    Value(Integer value) : held_(static_cast<std::int64_t>(value)) {}
    Value(double value) : held_(value) {}
    Value(std::string value) : held_(std::move(value)) {}
    Value(const char* value) : held_(std::string(value)) {}

    [[nodiscard]] bool is_bool() const { return std::holds_alternative<bool>(held_); }
    [[nodiscard]] bool is_integer() const { return std::holds_alternative<std::int64_t>(held_); }
    [[nodiscard]] bool is_float() const { return std::holds_alternative<double>(held_); }
    [[nodiscard]] bool is_string() const { return std::holds_alternative<std::string>(held_); }

    /// Null unless the Value is of just that kind.
    template <class Held>
    [[nodiscard]] const Held* get_if() const {
        return std::get_if<Held>(&held_);
    }

    /// As in Python: zero and the empty string are false.
    [[nodiscard]] bool truth() const;
    /// An integer, a boolean or a whole float. Throws InputError for anything else.
    [[nodiscard]] std::int64_t integer() const;
    /// Throws InputError for a string.
    [[nodiscard]] double number() const;
    /// As a user would type it: `256`, `0.5`, `2.0`, `true`, `float`.
    [[nodiscard]] std::string text() const;

    /// Kinds are not converted: 1, 1.0 and true all differ.
    friend bool operator==(const Value&, const Value&) = default;
    friend bool operator<(const Value& a, const Value& b) { return a.held_ < b.held_; }

private:
    std::variant<std::int64_t, bool, double, std::string> held_;
};

using Values = std::map<std::string, Value, std::less<>>;

/// `tpb=256 vpt=8`
[[nodiscard]] std::string to_text(const Values& values);

/// What `read_word` gives. Throws InputError for a whole number past 64 bits.
[[nodiscard]] Value parse_value(std::string_view word);

}  // namespace ktune
