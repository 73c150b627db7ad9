#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace ktune {

/// A value in the middle of an evaluation, small enough to travel in registers. A failure is a
/// value too, because listing a Space may meet millions of them.
struct Operand {
    enum class Kind { integer, boolean, real, string, fault };

    Kind kind;
    union {
        std::int64_t integer;  ///< Also a boolean's 0 or 1.
        double real;
        const std::string* string;
        const char* fault;
    };

    [[nodiscard]] static Operand of(std::int64_t value) {
        return {.kind = Kind::integer, .integer = value};
    }
    [[nodiscard]] static Operand of(bool value) {
        return {.kind = Kind::boolean, .integer = value};
    }
    [[nodiscard]] static Operand of(double value) { return {.kind = Kind::real, .real = value}; }
    [[nodiscard]] static Operand of(const std::string* value) {
        return {.kind = Kind::string, .string = value};
    }
    [[nodiscard]] static Operand failure(const char* cause) {
        return {.kind = Kind::fault, .fault = cause};
    }

    [[nodiscard]] bool is_integral() const { return kind <= Kind::boolean; }
    [[nodiscard]] bool is_string() const { return kind == Kind::string; }
    [[nodiscard]] bool failed() const { return kind == Kind::fault; }
    [[nodiscard]] double number() const {
        return is_integral() ? static_cast<double>(integer) : real;
    }
    [[nodiscard]] bool truth() const {
        if (is_integral()) return integer != 0;
        return is_string() ? !string->empty() : !failed() && real != 0;
    }
};

/// An operator or a function. One that takes a single operand gets it twice.
struct Operator {
    std::string_view name;
    int arity;  ///< 0 for two or more, which are folded from the left.
    Operand (*apply)(Operand, Operand);
    bool takes_strings = false;
};

/// `+`, `<`, `not`, `negative`, `whole`, .. Null if there is none of that name.
[[nodiscard]] const Operator* find_operator(std::string_view name);

/// Those that an expression may call by name.
[[nodiscard]] std::span<const Operator> expr_functions();

/// Fails unless `a` is a whole number.
[[nodiscard]] Operand to_whole(Operand a);

[[nodiscard]] bool equal_operands(Operand a, Operand b);

}  // namespace ktune
