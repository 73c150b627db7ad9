#include "tuner/expr/operators.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <functional>

#include "tuner/plan/type.hpp"

namespace ktune {
namespace {

Operand overflow() {
    return Operand::failure("overflow: whole numbers have 64 bits");
}
Operand zero_divisor() {
    return Operand::failure("division by zero");
}
Operand fractional_bits() {
    return Operand::failure("shifts and bit operators take integers");
}

bool both_integral(Operand a, Operand b) {
    return a.is_integral() && b.is_integral();
}

Operand finite_number(double number) {
    return std::isfinite(number) ? Operand::of(number)
                                 : Operand::failure("the result is not a finite number");
}

Operand sum_of(Operand a, Operand b) {
    if (!both_integral(a, b)) return finite_number(a.number() + b.number());
    std::int64_t sum = 0;
    return __builtin_add_overflow(a.integer, b.integer, &sum) ? overflow() : Operand::of(sum);
}

Operand difference_of(Operand a, Operand b) {
    if (!both_integral(a, b)) return finite_number(a.number() - b.number());
    std::int64_t rest = 0;
    return __builtin_sub_overflow(a.integer, b.integer, &rest) ? overflow() : Operand::of(rest);
}

Operand product_of(Operand a, Operand b) {
    if (!both_integral(a, b)) return finite_number(a.number() * b.number());
    std::int64_t all = 0;
    return __builtin_mul_overflow(a.integer, b.integer, &all) ? overflow() : Operand::of(all);
}

Operand negative_of(Operand a, Operand /*same*/) {
    return a.is_integral() ? difference_of(Operand::of(false), a) : Operand::of(-a.real);
}

Operand quotient_of(Operand a, Operand b) {
    return b.truth() ? finite_number(a.number() / b.number()) : zero_divisor();
}

/// Has the sign of the divisor.
Operand remainder_of(Operand a, Operand b) {
    if (!b.truth()) return zero_divisor();
    if (both_integral(a, b)) {
        const std::int64_t rest = b.integer == -1 ? 0 : a.integer % b.integer;
        return Operand::of(rest != 0 && (rest < 0) != (b.integer < 0) ? rest + b.integer : rest);
    }
    const double rest = std::fmod(a.number(), b.number());
    return finite_number(rest != 0 && (rest < 0) != (b.number() < 0) ? rest + b.number() : rest);
}

Operand floor_quotient_of(Operand a, Operand b) {
    if (!b.truth()) return zero_divisor();
    if (!both_integral(a, b)) {
        const auto rest = remainder_of(a, b);
        return rest.failed() ? rest
                             : finite_number(std::round((a.number() - rest.real) / b.number()));
    }
    if (b.integer == -1) return negative_of(a, a);
    const bool rounded_up = a.integer % b.integer != 0 && (a.integer < 0) != (b.integer < 0);
    return Operand::of(a.integer / b.integer - (rounded_up ? 1 : 0));
}

Operand ceil_quotient_of(Operand a, Operand b) {
    const auto floor = floor_quotient_of(a, b);
    return floor.failed() ? floor
                          : to_whole(sum_of(floor, Operand::of(remainder_of(a, b).truth())));
}

Operand rounded_up(Operand a, Operand b) {
    const auto steps = ceil_quotient_of(a, b);
    return steps.failed() ? steps : product_of(steps, b);
}

Operand power_of(Operand a, Operand b) {
    if (!a.truth() && b.number() < 0) return zero_divisor();
    if (!both_integral(a, b) || b.integer < 0)
        return finite_number(std::pow(a.number(), b.number()));
    // Any base but -1, 0 and 1 overflows within 64 steps, and for those three only the
    // exponent's parity counts.
    auto power = Operand::of(std::int64_t{1});
    for (auto left = std::min(b.integer, 64 + b.integer % 2); left > 0 && !power.failed(); --left) {
        power = product_of(power, a);
    }
    return power;
}

Operand shifted_right(Operand a, Operand b) {
    if (!both_integral(a, b)) return fractional_bits();
    if (b.integer < 0) return Operand::failure("a shift by a negative count");
    return Operand::of(a.integer >> std::min<std::int64_t>(b.integer, 63));
}

Operand shifted_left(Operand a, Operand b) {
    if (!both_integral(a, b) || b.integer < 0 || a.integer == 0) return shifted_right(a, b);
    if (b.integer > 63 || a.integer << b.integer >> b.integer != a.integer) return overflow();
    return Operand::of(a.integer << b.integer);
}

template <class Combine>
Operand combined_bits(Operand a, Operand b) {
    if (!both_integral(a, b)) return fractional_bits();
    return {.kind = std::min(a.kind, b.kind), .integer = Combine{}(a.integer, b.integer)};
}

std::partial_ordering order_of(Operand a, Operand b) {
    if (both_integral(a, b)) return a.integer <=> b.integer;
    if (a.is_string() != b.is_string()) return std::partial_ordering::unordered;
    if (a.is_string()) return *a.string <=> *b.string;
    // A double cannot hold every integer of 64 bits.
    const auto exact = [](Operand x) {
        return x.is_integral() ? static_cast<long double>(x.integer) : x.real;
    };
    return exact(a) <=> exact(b);
}

template <bool Less, bool Equal, bool Greater>
Operand ordered(Operand a, Operand b) {
    if (a.is_string() != b.is_string())
        return Operand::failure("a string is compared with a number");
    const auto order = order_of(a, b);
    return Operand::of((Less && order < 0) || (Equal && order == 0) || (Greater && order > 0));
}

/// An integer for a power of two, so that it can be a shift or a count.
Operand log2_of(Operand a, Operand /*same*/) {
    const auto exponent = finite_number(std::log2(a.number()));
    if (exponent.failed()) return exponent;
    const bool exact = equal_operands(a, Operand::of(std::exp2(std::round(exponent.real))));
    return exact ? to_whole(exponent) : exponent;
}

Operand size_of_type(Operand a, Operand /*same*/) {
    const auto type = a.is_string() ? find_type(*a.string) : std::nullopt;
    return type ? Operand::of(static_cast<std::int64_t>(type->size_bytes()))
                : Operand::failure("sizeof takes an OpenCL type");
}

Operand rounded_by(double (*round)(double), Operand a) {
    return to_whole(a.is_integral() ? a : Operand::of(round(a.real)));
}

constexpr auto symbol_operators = std::to_array<Operator>({
    {"+", 2, sum_of},
    {"-", 2, difference_of},
    {"*", 2, product_of},
    {"/", 2, quotient_of},
    {"//", 2, floor_quotient_of},
    {"%", 2, remainder_of},
    {"**", 2, power_of},
    {"<<", 2, shifted_left},
    {">>", 2, shifted_right},
    {"&", 2, combined_bits<std::bit_and<>>},
    {"|", 2, combined_bits<std::bit_or<>>},
    {"<", 2, ordered<true, false, false>, true},
    {"<=", 2, ordered<true, true, false>, true},
    {">", 2, ordered<false, false, true>, true},
    {">=", 2, ordered<false, true, true>, true},
    {"==", 2, [](Operand a, Operand b) { return Operand::of(equal_operands(a, b)); }, true},
    {"!=", 2, [](Operand a, Operand b) { return Operand::of(!equal_operands(a, b)); }, true},
    {"not", 1, [](Operand a, Operand) { return Operand::of(!a.truth()); }, true},
    {"negative", 1, negative_of},
    {"positive", 1, [](Operand a, Operand) { return a.is_integral() ? to_whole(a) : a; }},
    {"whole", 1, [](Operand a, Operand) { return to_whole(a); }},
});

constexpr auto named_functions = std::to_array<Operator>({
    {"min", 0, [](Operand a, Operand b) { return order_of(b, a) < 0 ? b : a; }},
    {"max", 0, [](Operand a, Operand b) { return order_of(b, a) > 0 ? b : a; }},
    {"abs", 1,
     [](Operand a, Operand) {
         if (a.number() < 0) return negative_of(a, a);
         return a.is_integral() ? to_whole(a) : a;
     }},
    {"ceil_div", 2, ceil_quotient_of},
    {"round_up", 2, rounded_up},
    {"log2", 1, log2_of},
    {"sizeof", 1, size_of_type, true},
    {"int", 1, [](Operand a, Operand) { return rounded_by(std::trunc, a); }},
    {"floor", 1, [](Operand a, Operand) { return rounded_by(std::floor, a); }},
    {"ceil", 1, [](Operand a, Operand) { return rounded_by(std::ceil, a); }},
    {"float", 1, [](Operand a, Operand) { return Operand::of(a.number()); }},
    {"sqrt", 1, [](Operand a, Operand) { return finite_number(std::sqrt(a.number())); }},
    {"exp", 1, [](Operand a, Operand) { return finite_number(std::exp(a.number())); }},
    {"sin", 1, [](Operand a, Operand) { return finite_number(std::sin(a.number())); }},
    {"cos", 1, [](Operand a, Operand) { return finite_number(std::cos(a.number())); }},
});

}  // namespace

const Operator* find_operator(std::string_view name) {
    const auto* found = std::ranges::find(symbol_operators, name, &Operator::name);
    return found == symbol_operators.end() ? nullptr : found;
}

std::span<const Operator> expr_functions() {
    return named_functions;
}

Operand to_whole(Operand a) {
    if (a.is_integral()) return Operand::of(a.integer);
    if (a.failed()) return a;
    if (a.is_string() || a.real != std::floor(a.real)) {
        return Operand::failure("the result is not a whole number");
    }
    return a.real >= -0x1p63 && a.real < 0x1p63 ? Operand::of(static_cast<std::int64_t>(a.real))
                                                : overflow();
}

bool equal_operands(Operand a, Operand b) {
    return order_of(a, b) == 0;
}

}  // namespace ktune
