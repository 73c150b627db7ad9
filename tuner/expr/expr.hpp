#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/value.hpp"

namespace ktune {

/// The values of an expression's variables. Only the slots that it reads need be set.
using Slots = std::span<const Value* const>;

struct ExprNode;

/// An expression that reads like Python, with its names resolved. It never changes, so threads may
/// share it, and copies are cheap. Evaluating it allocates nothing unless it makes a string.
class Expr {
public:
    explicit Expr(Value constant = {});
    explicit Expr(std::shared_ptr<const ExprNode> root) : root_(std::move(root)) {}

    [[nodiscard]] static Expr variable(std::string name, std::size_t slot);

    /// Throws InputError, whose message is the bare cause: `division by zero`.
    [[nodiscard]] Value evaluate(Slots slots) const;

    /// Whether it is true. One that fails is not.
    [[nodiscard]] bool holds(Slots slots) const;

    /// Nothing if it fails, or gives a string.
    [[nodiscard]] std::optional<double> number(Slots slots) const;

    /// Nothing if it fails, or gives no whole number.
    [[nodiscard]] std::optional<std::int64_t> integer(Slots slots) const;

    /// The same value as an integer. It fails where this gives no whole number.
    [[nodiscard]] Expr whole() const;

    /// The same with the slots that are set in `known` filled in, and all worked out that can be.
    [[nodiscard]] Expr given(Slots known) const;

    /// The same with exact divisions in place of those that round, which is what a count of tiles
    /// would be if no tile were cut short.
    [[nodiscard]] Expr unrounded() const;

    /// The parts of an `and`, or else itself. It holds where each of them does.
    [[nodiscard]] std::vector<Expr> conjuncts() const;

    /// Null unless it is a constant and no more.
    [[nodiscard]] const Value* constant() const;

    /// The slots that it reads, in rising order.
    [[nodiscard]] std::vector<std::size_t> reads() const;

    /// Its slot, if it is a variable and no more.
    [[nodiscard]] std::optional<std::size_t> slot() const;

    /// What it may give: the arms of its `if` and `else`, or itself.
    [[nodiscard]] std::vector<Expr> branches() const;

    /// Equal for expressions that differ only in spaces, parentheses or the names of their parts.
    /// Stored results are keyed by it, so its form must not change.
    [[nodiscard]] std::string fingerprint() const;

    [[nodiscard]] const std::shared_ptr<const ExprNode>& root() const { return root_; }

private:
    std::shared_ptr<const ExprNode> root_;
};

/// Gives what a name stands for, or throws InputError. A name may hold dots, and
/// `device.has("cl_khr_x")` is the name `device.has(cl_khr_x)`.
using NameResolver = std::function<Expr(const std::string& name)>;

/// A NameResolver's last resort. An OpenCL type stands for its own name as a string. Any other name
/// throws InputError, with a hint from `known`.
[[nodiscard]] Expr resolve_type_name(const std::string& name,
                                     const std::vector<std::string>& known);

/// Throws InputError, with the cause and the likely fix.
[[nodiscard]] Expr parse_expr(std::string_view text, const NameResolver& resolve);

/// `pattern` with `a`, `b`, .. standing for `parts`.
[[nodiscard]] Expr compose(std::string_view pattern, const std::vector<Expr>& parts);

/// A text whose outermost call only its reader understands: `range(1, 17)`, `local(4 * tpb)`.
struct OuterCall {
    std::string name;
    std::vector<Expr> arguments;
};

/// Nothing unless the whole of `text` is one call.
[[nodiscard]] std::optional<OuterCall> parse_call(std::string_view text,
                                                  const NameResolver& resolve);

/// Whether `word` can name a variable, both here and in OpenCL C.
[[nodiscard]] bool is_name(std::string_view word);

}  // namespace ktune
