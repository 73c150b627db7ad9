#include "tuner/expr/expr.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <array>
#include <random>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

Expr parsed(std::string_view text) {
    return parse_expr(text, [](const std::string& name) {
        if (name == "tpb") return Expr::variable(name, 0);
        return name == "dtype" ? Expr::variable(name, 1)
                               : resolve_type_name(name, {"tpb", "dtype"});
    });
}

/// The value with tpb=256 and dtype=float, or the message.
std::string outcome_of(std::string_view text) {
    const Value tpb = 256;
    const Value dtype = "float";
    try {
        return parsed(text).evaluate(std::array{&tpb, &dtype}).text();
    } catch (const InputError& error) {
        return error.what();
    }
}

void check_outcomes(std::initializer_list<std::pair<std::string, std::string>> cases) {
    for (const auto& one : cases)
        CHECK_MESSAGE(outcome_of(one.first) == one.second, one.first.substr(0, 80));
}

std::string repeated(std::string_view text, int times) {
    std::string all;
    while (times-- > 0) all += text;
    return all;
}

/// A random expression with the value that plain C++ gives it.
struct Sample {
    std::string text;
    std::int64_t value;
    int binding;  ///< Higher is tighter.

    [[nodiscard]] std::string within(int least) const {
        return binding < least ? "(" + text + ")" : text;
    }
};

Sample random_sample(std::mt19937& random, int depth) {
    if (depth == 0) {
        const auto number = static_cast<std::int64_t>(random() % 12);
        return number == 11 ? Sample{"tpb", 256, 9} : Sample{std::to_string(number), number, 9};
    }
    const auto a = random_sample(random, depth - 1);
    const auto b = random_sample(random, static_cast<int>(random() % depth));
    const auto infix = [&](const char* sign, int binding, std::int64_t value) {
        return Sample{fmt::format("{} {} {}", a.within(binding), sign, b.within(binding + 1)),
                      value, binding};
    };
    const auto floor =
        b.value == 0
            ? 0
            : static_cast<std::int64_t>(std::floor(static_cast<long double>(a.value) / b.value));
    switch (random() % 11) {
        case 0:
            return infix("+", 5, a.value + b.value);
        case 1:
            return infix("-", 5, a.value - b.value);
        case 2:
            return std::abs(a.value) + std::abs(b.value) > 1'000'000
                       ? a
                       : infix("*", 6, a.value * b.value);
        case 3:
            return b.value == 0 ? a : infix("//", 6, floor);
        case 4:
            return b.value == 0 ? a : infix("%", 6, a.value - floor * b.value);
        case 5:
            return infix("&", 4, a.value & b.value);
        case 6:
            return infix("or", 1, a.value != 0 ? a.value : b.value);
        case 7:
            return infix("and", 2, a.value != 0 ? b.value : a.value);
        case 8:
            return {"-" + a.within(7), -a.value, 7};
        case 9:
            return {fmt::format("min({}, {})", a.text, b.text), std::min(a.value, b.value), 9};
        default:
            return {fmt::format("{} if {} < 5 else {}", a.within(1), a.within(4), b.text),
                    a.value < 5 ? a.value : b.value, 0};
    }
}

}  // namespace

TEST_CASE("operators give what Python's give") {
    check_outcomes({
        {"1 + 2 * 3", "7"},
        {"7 / 2", "3.5"},
        {"8 / 2", "4.0"},
        {"-7 // 2", "-4"},
        {"-7 % 3", "2"},
        {"7 % -3", "-2"},
        {"7.5 // 2", "3.0"},
        {"-2 ** 2", "-4"},
        {"2 ** 3 ** 2", "512"},
        {"2 ** -1", "0.5"},
        {"1 << 2 + 1", "8"},
        {"-8 >> 1", "-4"},
        {"6 & 3 | 8", "10"},
        {"1 < 2 < 2", "false"},
        {"32 <= tpb <= 256", "true"},
        {"not 1 == 2", "true"},
        {"0 or 5", "5"},
        {"2 and 3", "3"},
        {"tpb in [64, 256]", "true"},
        {"tpb not in (64, 256)", "false"},
        {"1 if 0 else 2 if 0 else 3", "3"},
        {"True + true", "2"},
        {"1 == 1.0", "true"},
        {"dtype == 'float'", "true"},
        {"dtype == 4", "false"},
        {"dtype + str(4)", "float4"},
        {"[4, 8, 16][-1]", "16"},
        {"0x10 + 1_000", "1016"},
        {"1e3", "1000.0"},
        {"2 ** 53 + 1 == 2.0 ** 53", "false"},
        {"\t1 +\r\n1 ", "2"},
    });
}

TEST_CASE("functions give what their names say") {
    check_outcomes({
        {"min(3, 1, 2)", "1"},
        {"max(3, 4.5)", "4.5"},
        {"abs(-3)", "3"},
        {"ceil_div(1000, tpb)", "4"},
        {"ceil_div(-5, 2)", "-2"},
        {"round_up(257, tpb)", "512"},
        {"log2(tpb)", "8"},
        {"sizeof(dtype)", "4"},
        {"sizeof(double3)", "32"},
        {"int(-2.7)", "-2"},
        {"floor(-2.5)", "-3"},
        {"ceil(2.5)", "3"},
        {"sqrt(16)", "4.0"},
        {"ceil_div(2 ** 62, 3)", "1537228672809129302"},
    });
}

TEST_CASE("what is not needed is not evaluated") {
    check_outcomes({{"0 and 1 // 0", "0"},
                    {"1 or 1 // 0", "1"},
                    {"2 if tpb else 1 // 0", "2"},
                    {"2 < 1 < 1 // 0", "false"}});
}

TEST_CASE("overflow and other faults are errors, never wrong values") {
    for (const auto* text : {"2 ** 63", "2 ** 62 * 2", "2 ** 62 + 2 ** 62", "1 << 63", "1 << 64",
                             "3 ** 1000000000000", "int(1e19)", "(-2 ** 62 * 2) // -1",
                             "abs(-2 ** 62 * 2)", "round_up(9223372036854775807, 2)"}) {
        CHECK(outcome_of(text) == "overflow: whole numbers have 64 bits");
    }
    check_outcomes({
        {"1 // 0", "division by zero"},
        {"1 % 0", "division by zero"},
        {"0 ** -1", "division by zero"},
        {"log2(0)", "the result is not a finite number"},
        {"1 << -1", "a shift by a negative count"},
        {"dtype * 2", "a string stands where a number must"},
        {"dtype < 2", "a string is compared with a number"},
        {"[1, 2][2]", "an index is outside its list"},
    });
}

TEST_CASE("a slip is named with its fix") {
    check_outcomes({
        {"tbp * 2", "unknown name \"tbp\"; did you mean \"tpb\"?"},
        {"ceildiv(1, 2)", "unknown function \"ceildiv\"; did you mean \"ceil_div\"?"},
        {"1 && 2", "there is no \"&&\"; write \"and\""},
        {"tpb = 2", "there is no \"=\"; write \"==\""},
        {"2 ^ 20", "there is no \"^\"; a power is \"**\""},
        {"1 ? 2 : 3", "there is no \"?\"; write \"a if c else b\""},
        {"(1 + 2", "expected \")\" after \"2\""},
        {"1 2", "expected an operator, not \"2\""},
        {" ", "the expression is empty"},
        {"1.0f", "\"1.0f\" is not a number; write it like 1024, 0.5 or 1e6"},
        {"abs(1, 2)", "abs takes 1 argument, not 2"},
        {"dtype == ‘float’",
         "an expression takes plain ASCII; retype any curly quote, dash or odd space"},
    });
}

TEST_CASE("an expression past a limit is refused") {
    check_outcomes({
        {repeated("(", 99) + "1" + repeated(")", 99), "1"},
        {repeated("(", 2000) + "1" + repeated(")", 2000), "an expression may be nested 100 deep"},
        {repeated("-", 4000) + "1", "an expression may be nested 100 deep"},
        {repeated("1+", 2048) + "1",
         "an expression may have 4096 characters, and this one has 4097"},
        {repeated("1+", 600) + "1",
         "an expression may have 20000 parts, 500 deep, with its names written out; this one has "
         "more"},
    });
}

TEST_CASE("a fingerprint ignores spelling, and nothing else") {
    CHECK(parsed("(tpb*2)+ 1").fingerprint() == "(+ (* (tpb) 2) 1)");
    CHECK(parsed("tpb * (2 + 1)").fingerprint() != parsed("tpb * 2 + 1").fingerprint());
    CHECK(parsed("'1'").fingerprint() != parsed("1").fingerprint());
    CHECK(parsed("1.0").fingerprint() != parsed("1").fingerprint());
}

TEST_CASE("random expressions, with the fewest brackets, have the values that C++ gives them") {
    std::mt19937 random(1);
    for (int round = 0; round < 3000; ++round) {
        const auto sample = random_sample(random, 1 + round % 6);
        REQUIRE_MESSAGE(outcome_of(sample.text) == std::to_string(sample.value), sample.text);
    }
}

TEST_CASE("a damaged expression is refused, or means the same inside brackets") {
    constexpr std::string_view signs = "()[],+-*/%<>=!&|.'\"e09x_ \n\xff";
    std::mt19937 random(2);
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
        auto text = random_sample(random, 3).text;
        text.replace(random() % text.size(), random() % 3, random() % 3,
                     signs[random() % signs.size()]);
        try {
            const auto expr = parsed(text);
            REQUIRE(parsed("(" + text + ")").fingerprint() == expr.fingerprint());
            REQUIRE(outcome_of("(" + text + ")") == outcome_of(text));
        } catch (const InputError&) {
            ++refused;
        }
    }
    CHECK(refused > 1000);
    CHECK(refused < 2500);
}

}  // namespace ktune
