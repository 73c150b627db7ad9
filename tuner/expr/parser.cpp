#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/expr/expr.hpp"
#include "tuner/expr/node.hpp"
#include "tuner/expr/tokens.hpp"

namespace ktune {
namespace {

constexpr int deepest_nesting = 100;

/// Python's order, the loosest first.
enum class Binding {
    choice,
    either,
    both,
    negation,
    comparison,
    bit_or,
    bit_and,
    shift,
    sum,
    product,
    sign,
    power
};

constexpr auto infix_bindings = std::to_array<std::pair<std::string_view, Binding>>({
    {"if", Binding::choice},     {"or", Binding::either},      {"and", Binding::both},
    {"<", Binding::comparison},  {"<=", Binding::comparison},  {">", Binding::comparison},
    {">=", Binding::comparison}, {"==", Binding::comparison},  {"!=", Binding::comparison},
    {"in", Binding::comparison}, {"not", Binding::comparison}, {"|", Binding::bit_or},
    {"&", Binding::bit_and},     {"<<", Binding::shift},       {">>", Binding::shift},
    {"+", Binding::sum},         {"-", Binding::sum},          {"*", Binding::product},
    {"/", Binding::product},     {"//", Binding::product},     {"%", Binding::product},
    {"**", Binding::power},
});

Binding tighter(Binding binding) {
    return static_cast<Binding>(static_cast<int>(binding) + 1);
}

Expr apply_symbol(std::string_view symbol, std::vector<Expr> operands) {
    return apply_operator(*find_operator(symbol), std::move(operands));
}

Expr call_function(std::string_view name, const std::vector<Expr>& arguments) {
    const auto require = [&](bool fits, std::string_view wanted) {
        if (!fits)
            throw InputError(fmt::format("{} takes {}, not {}", name, wanted, arguments.size()));
    };
    if (name == "str") {
        require(arguments.size() == 1, "1 argument");
        return join_parts(ExprNode::Kind::to_string, name, arguments);
    }
    std::vector<std::string> known{"str"};
    for (const auto& function : expr_functions()) {
        known.emplace_back(function.name);
        if (function.name != name) continue;
        if (function.arity != 0) {
            require(std::ssize(arguments) == function.arity,
                    function.arity == 1 ? "1 argument" : "2 arguments");
            return apply_operator(function, arguments);
        }
        require(arguments.size() >= 2, "2 arguments or more");
        auto folded = arguments[0];
        for (const auto& next : std::span(arguments).subspan(1))
            folded = apply_operator(function, {folded, next});
        return folded;
    }
    throw InputError(fmt::format("unknown function \"{}\"{}", name, suggest(name, known)));
}

class ExprParser {
public:
    ExprParser(std::string_view text, const NameResolver& resolve)
        : tokens_(split_expr(text)), resolve_(resolve) {}

    Expr all() {
        auto expr = expression(Binding::choice);
        if (!at_end()) refuse("an operator");
        return expr;
    }

    std::optional<OuterCall> one_call() {
        if (next().kind != ExprToken::Kind::name) return std::nullopt;
        OuterCall call{.name = std::string(take())};
        if (!accept("(")) return std::nullopt;
        call.arguments = items(")");
        return at_end() ? std::optional(call) : std::nullopt;
    }

private:
    [[nodiscard]] const ExprToken& next() const { return tokens_[place_]; }
    [[nodiscard]] bool at_end() const { return next().kind == ExprToken::Kind::end; }
    std::string_view take() { return tokens_[place_++].text; }

    bool accept(std::string_view symbol) {
        if (next().text != symbol) return false;
        ++place_;
        return true;
    }

    void expect(std::string_view symbol) {
        if (!accept(symbol)) refuse(fmt::format("\"{}\"", symbol));
    }

    [[noreturn]] void refuse(std::string_view wanted) const {
        if (tokens_.size() == 1) throw InputError("the expression is empty");
        if (at_end())
            throw InputError(
                fmt::format("expected {} after \"{}\"", wanted, tokens_[place_ - 1].text));
        throw InputError(fmt::format("expected {}, not \"{}\"", wanted, next().text));
    }

    [[nodiscard]] std::optional<Binding> next_binding() const {
        for (const auto& [symbol, binding] : infix_bindings) {
            if (next().text == symbol) return binding;
        }
        return std::nullopt;
    }

    /// Takes operators that bind at least as tightly as `loosest`.
    Expr expression(Binding loosest) {
        if (++nesting_ > deepest_nesting) {
            throw InputError(fmt::format("an expression may be nested {} deep", deepest_nesting),
                             "limit");
        }
        auto left = prefixed(loosest);
        for (auto binding = next_binding(); binding && *binding >= loosest;
             binding = next_binding()) {
            left = *binding == Binding::comparison ? comparisons(left) : infix(left, *binding);
        }
        --nesting_;
        return left;
    }

    Expr infix(const Expr& left, Binding binding) {
        const auto symbol = take();
        const auto right = expression(binding == Binding::power ? Binding::sign : tighter(binding));
        switch (binding) {
            case Binding::choice:
                expect("else");
                return join_parts(ExprNode::Kind::conditional, symbol,
                                  {right, left, expression(binding)});
            case Binding::either:
                return join_parts(ExprNode::Kind::disjunction, symbol, {left, right});
            case Binding::both:
                return join_parts(ExprNode::Kind::conjunction, symbol, {left, right});
            default:
                return apply_symbol(symbol, {left, right});
        }
    }

    /// `a < b < c` is `a < b and b < c`.
    Expr comparisons(const Expr& left) {
        if (accept("not")) {
            expect("in");
            return apply_symbol("not", {membership(left)});
        }
        if (accept("in")) return membership(left);
        const auto symbol = take();
        const auto right = expression(Binding::bit_or);
        auto test = apply_symbol(symbol, {left, right});
        if (next_binding() != Binding::comparison) return test;
        return join_parts(ExprNode::Kind::conjunction, "and", {test, comparisons(right)});
    }

    Expr membership(const Expr& sought) {
        if (next().text != "[" && next().text != "(") refuse("a list such as [1, 2]");
        auto operands = items(take() == "[" ? "]" : ")");
        if (next_binding() >= Binding::comparison) refuse("\"and\" or \"or\" after a list");
        operands.insert(operands.begin(), sought);
        return join_parts(ExprNode::Kind::member, "in", std::move(operands));
    }

    Expr prefixed(Binding loosest) {
        if (loosest <= Binding::negation && accept("not"))
            return apply_symbol("not", {expression(Binding::negation)});
        if (accept("-")) return apply_symbol("negative", {expression(Binding::sign)});
        if (accept("+")) return apply_symbol("positive", {expression(Binding::sign)});
        if (accept("(")) {
            auto inner = expression(Binding::choice);
            expect(")");
            return inner;
        }
        if (accept("[")) return element();
        if (next().kind == ExprToken::Kind::literal) return Expr(tokens_[place_++].value);
        if (next().kind != ExprToken::Kind::name) refuse("a value");
        const auto name = take();
        if (!accept("(")) return resolve_(std::string(name));
        return name.ends_with(".has") ? possession(name) : call_function(name, items(")"));
    }

    Expr element() {
        auto operands = items("]");
        if (!accept("[")) throw InputError("a list stands only after \"in\", or before an index");
        operands.insert(operands.begin(), expression(Binding::choice));
        expect("]");
        return join_parts(ExprNode::Kind::element, "[]", std::move(operands));
    }

    Expr possession(std::string_view name) {
        if (!next().value.is_string()) refuse("a name in quotes");
        const auto word = tokens_[place_++].value.text();
        expect(")");
        return resolve_(fmt::format("{}({})", name, word));
    }

    std::vector<Expr> items(std::string_view closer) {
        std::vector<Expr> found;
        while (next().text != closer) {
            found.push_back(expression(Binding::choice));
            if (!accept(",")) break;
        }
        expect(closer);
        return found;
    }

    std::vector<ExprToken> tokens_;
    const NameResolver& resolve_;
    std::size_t place_ = 0;
    int nesting_ = 0;
};

}  // namespace

Expr parse_expr(std::string_view text, const NameResolver& resolve) {
    return ExprParser(text, resolve).all();
}

std::optional<OuterCall> parse_call(std::string_view text, const NameResolver& resolve) {
    return ExprParser(text, resolve).one_call();
}

}  // namespace ktune
