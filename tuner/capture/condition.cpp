#include "tuner/capture/condition.hpp"

#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string_view>

#include "tuner/base/error.hpp"

namespace ktune::capture {
namespace {

struct Integer {
    std::uint64_t bits = 0;
    bool is_unsigned = false;

    [[nodiscard]] std::int64_t signed_bits() const { return static_cast<std::int64_t>(bits); }
};

Integer truth(bool holds) {
    return {holds ? 1U : 0U};
}

bool is_less(Integer a, Integer b) {
    return a.is_unsigned || b.is_unsigned ? a.bits < b.bits : a.signed_bits() < b.signed_bits();
}

/// The source has compiled, so a division by zero stands where its value does not count.
std::uint64_t quotient(Integer a, Integer b) {
    if (b.bits == 0) return 0;
    if (a.is_unsigned || b.is_unsigned) return a.bits / b.bits;
    return b.signed_bits() == -1 ? -a.bits : a.signed_bits() / b.signed_bits();
}

Integer shifted(Integer a, std::string_view sign, std::uint64_t count) {
    if (count > 63) throw Error("an #if shifts by over 63 bits");
    if (sign == "<<") return {a.bits << count, a.is_unsigned};
    return {a.is_unsigned ? a.bits >> count : a.signed_bits() >> count, a.is_unsigned};
}

Integer combine(Integer a, std::string_view sign, Integer b) {
    if (sign == "||") return truth(a.bits != 0 || b.bits != 0);
    if (sign == "&&") return truth(a.bits != 0 && b.bits != 0);
    if (sign == "==" || sign == "!=") return truth((a.bits == b.bits) == (sign == "=="));
    if (sign == "<" || sign == ">=") return truth(is_less(a, b) == (sign == "<"));
    if (sign == ">" || sign == "<=") return truth(is_less(b, a) == (sign == ">"));
    if (sign == "<<" || sign == ">>") return shifted(a, sign, b.bits);
    const std::map<std::string_view, std::uint64_t> results{
        {"|", a.bits | b.bits}, {"^", a.bits ^ b.bits},
        {"&", a.bits & b.bits}, {"+", a.bits + b.bits},
        {"-", a.bits - b.bits}, {"*", a.bits * b.bits},
        {"/", quotient(a, b)},  {"%", a.bits - quotient(a, b) * b.bits}};
    return {results.at(sign), a.is_unsigned || b.is_unsigned};
}

/// How tightly a binary operator binds, or 0 for any other token.
int tightness(std::string_view sign) {
    static const std::map<std::string_view, int> known{
        {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
        {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
        {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
    const auto found = known.find(sign);
    return found == known.end() ? 0 : found->second;
}

class ConditionReader {
public:
    explicit ConditionReader(std::span<const std::string> tokens) : rest_(tokens) {}

    bool read_all() {
        const auto value = choice();
        if (!rest_.empty()) refuse(rest_.front());
        return value.bits != 0;
    }

private:
    [[noreturn]] static void refuse(const std::string& token) {
        throw Error("an #if cannot be worked out at \"" + token + '"');
    }

    const std::string& take() {
        if (rest_.empty()) throw Error("an #if ends too soon");
        const auto& token = rest_.front();
        rest_ = rest_.subspan(1);
        return token;
    }

    void expect(std::string_view sign) {
        if (const auto& token = take(); token != sign) refuse(token);
    }

    Integer choice() {
        const auto test = binary(1);
        if (rest_.empty() || rest_.front() != "?") return test;
        take();
        const auto first = choice();
        expect(":");
        const auto second = choice();
        return {test.bits != 0 ? first.bits : second.bits, first.is_unsigned || second.is_unsigned};
    }

    Integer binary(int least) {
        auto value = unary();
        while (!rest_.empty() && tightness(rest_.front()) >= least) {
            const auto& sign = take();
            value = combine(value, sign, binary(tightness(sign) + 1));
        }
        return value;
    }

    Integer unary() {
        const auto& token = take();
        if (token == "(") {
            const auto value = choice();
            expect(")");
            return value;
        }
        if (token == "!") return truth(unary().bits == 0);
        if (token == "+") return unary();
        if (token == "-" || token == "~") {
            const auto value = unary();
            return {token == "-" ? -value.bits : ~value.bits, value.is_unsigned};
        }
        if (std::isalpha(token[0]) != 0 || token[0] == '_') return truth(token == "true");
        char* end = nullptr;
        const std::uint64_t bits = std::strtoull(token.c_str(), &end, 0);
        const std::string_view suffix = end;
        if (end == token.c_str() || suffix.find_first_not_of("uUlL") != std::string_view::npos) {
            refuse(token);
        }
        return {bits, suffix.find_first_of("uU") != std::string_view::npos || bits > INT64_MAX};
    }

    std::span<const std::string> rest_;
};

}  // namespace

bool condition_holds(std::span<const std::string> tokens) {
    // This also bounds the depth of the calls.
    constexpr std::size_t most_tokens = 4096;
    if (tokens.size() > most_tokens) throw Error("an #if is too long");
    return ConditionReader(tokens).read_all();
}

}  // namespace ktune::capture
