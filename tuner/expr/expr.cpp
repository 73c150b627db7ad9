#include "tuner/expr/expr.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <forward_list>
#include <set>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/expr/node.hpp"
#include "tuner/plan/type.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_parts = 20'000;
constexpr std::size_t deepest_parts = 500;
constexpr std::size_t longest_made_string = 1024;

Operand to_operand(const Value& value) {
    if (const auto* whole = value.get_if<std::int64_t>()) return Operand::of(*whole);
    if (const auto* flag = value.get_if<bool>()) return Operand::of(*flag);
    if (const auto* real = value.get_if<double>()) return Operand::of(*real);
    return Operand::of(value.get_if<std::string>());
}

Value from_operand(Operand operand) {
    switch (operand.kind) {
        case Operand::Kind::integer:
            return operand.integer;
        case Operand::Kind::boolean:
            return operand.truth();
        case Operand::Kind::real:
            return operand.real;
        case Operand::Kind::string:
            return *operand.string;
        default:
            throw InputError(operand.fault);
    }
}

/// Owns the strings that an evaluation makes, so its Operands last as long as it does.
class Evaluation {
public:
    explicit Evaluation(Slots slots) : slots_(slots) {}

    /// Leaves are half of all parts, and are read here without a call.
    Operand of(const Expr& expr) {
        const auto& node = *expr.root();
        if (node.kind == ExprNode::Kind::variable) return to_operand(*slots_[node.slot]);
        if (node.kind == ExprNode::Kind::constant) return to_operand(node.constant);
        return of_parts(node);
    }

private:
    Operand of_parts(const ExprNode& node) {
        const auto a = of(node.operands[0]);
        if (a.failed()) return a;
        switch (node.kind) {
            case ExprNode::Kind::apply: {
                const auto b = node.applied->arity == 1 ? a : of(node.operands[1]);
                if (b.failed()) return b;
                if ((a.is_string() || b.is_string()) && !node.applied->takes_strings) {
                    return concatenate(node, a, b);
                }
                return node.applied->apply(a, b);
            }
            case ExprNode::Kind::conjunction:
                return a.truth() ? of(node.operands[1]) : a;
            case ExprNode::Kind::disjunction:
                return a.truth() ? a : of(node.operands[1]);
            case ExprNode::Kind::conditional:
                return of(node.operands[a.truth() ? 1 : 2]);
            case ExprNode::Kind::member:
                return is_member(node, a);
            case ExprNode::Kind::element:
                return element_at(node, a);
            default:
                return spell(a);
        }
    }

    Operand is_member(const ExprNode& node, Operand sought) {
        for (const auto& item : std::span(node.operands).subspan(1)) {
            const auto candidate = of(item);
            if (candidate.failed()) return candidate;
            if (equal_operands(sought, candidate)) return Operand::of(true);
        }
        return Operand::of(false);
    }

    Operand element_at(const ExprNode& node, Operand index) {
        const auto length = std::ssize(node.operands) - 1;
        if (!index.is_integral() || index.integer < -length || index.integer >= length) {
            return Operand::failure("an index is outside its list");
        }
        return of(node.operands[1 + (index.integer + length) % length]);
    }

    [[gnu::cold]] Operand concatenate(const ExprNode& node, Operand a, Operand b) {
        if (node.name != "+" || !a.is_string() || !b.is_string()) {
            return Operand::failure("a string stands where a number must");
        }
        if (a.string->size() + b.string->size() > longest_made_string) {
            return Operand::failure("a string grows too long");
        }
        return Operand::of(&made_.emplace_front(*a.string + *b.string));
    }

    [[gnu::cold]] Operand spell(Operand a) {
        return Operand::of(&made_.emplace_front(from_operand(a).text()));
    }

    Slots slots_;
    std::forward_list<std::string> made_;
};

void gather_slots(const ExprNode& node, std::set<std::size_t>& slots) {
    if (node.kind == ExprNode::Kind::variable) slots.insert(node.slot);
    for (const auto& operand : node.operands) gather_slots(*operand.root(), slots);
}

void append_fingerprint(const ExprNode& node, std::string& text) {
    if (node.kind == ExprNode::Kind::constant) {
        const auto spelled = node.constant.text();
        text +=
            node.constant.is_string() ? fmt::format("'{}:{}", spelled.size(), spelled) : spelled;
        return;
    }
    text += "(" + node.name;
    for (const auto& operand : node.operands) append_fingerprint(*operand.root(), text += ' ');
    text += ')';
}

}  // namespace

Expr join_parts(ExprNode::Kind kind, std::string_view name, std::vector<Expr> operands,
                const Operator* applied) {
    ExprNode node{.kind = kind,
                  .name = std::string(name),
                  .operands = std::move(operands),
                  .applied = applied};
    for (const auto& operand : node.operands) {
        node.weight += operand.root()->weight;
        node.depth = std::max(node.depth, operand.root()->depth + 1);
    }
    if (node.weight > most_parts || node.depth > deepest_parts) {
        throw InputError(fmt::format("an expression may have {} parts, {} deep, with its names "
                                     "written out; this one has more",
                                     most_parts, deepest_parts),
                         "limit");
    }
    return Expr(std::make_shared<const ExprNode>(std::move(node)));
}

Expr apply_operator(const Operator& applied, std::vector<Expr> operands) {
    return join_parts(ExprNode::Kind::apply, applied.name, std::move(operands), &applied);
}

Expr::Expr(Value constant)
    : root_(std::make_shared<const ExprNode>(ExprNode{.constant = std::move(constant)})) {}

Expr Expr::variable(std::string name, std::size_t slot) {
    return Expr(std::make_shared<const ExprNode>(
        ExprNode{.kind = ExprNode::Kind::variable, .name = std::move(name), .slot = slot}));
}

Value Expr::evaluate(Slots slots) const {
    return from_operand(Evaluation(slots).of(*this));
}

bool Expr::holds(Slots slots) const {
    return Evaluation(slots).of(*this).truth();
}

std::optional<std::int64_t> Expr::integer(Slots slots) const {
    const auto result = to_whole(Evaluation(slots).of(*this));
    return result.failed() ? std::nullopt : std::optional(result.integer);
}

std::optional<double> Expr::number(Slots slots) const {
    const auto result = Evaluation(slots).of(*this);
    return result.failed() || result.is_string() ? std::nullopt : std::optional(result.number());
}

Expr Expr::whole() const {
    return apply_operator(*find_operator("whole"), {*this});
}

std::vector<std::size_t> Expr::reads() const {
    std::set<std::size_t> slots;
    gather_slots(*root_, slots);
    return {slots.begin(), slots.end()};
}

std::optional<std::size_t> Expr::slot() const {
    return root_->kind == ExprNode::Kind::variable ? std::optional(root_->slot) : std::nullopt;
}

std::vector<Expr> Expr::branches() const {
    if (root_->kind != ExprNode::Kind::conditional && root_->kind != ExprNode::Kind::element)
        return {*this};
    std::vector<Expr> all;
    for (const auto& arm : std::span(root_->operands).subspan(1)) {
        std::ranges::move(arm.branches(), std::back_inserter(all));
    }
    return all;
}

std::string Expr::fingerprint() const {
    std::string text;
    append_fingerprint(*root_, text);
    return text;
}

Expr resolve_type_name(const std::string& name, const std::vector<std::string>& known) {
    if (find_type(name)) return Expr(Value(name));
    throw InputError(fmt::format("unknown name \"{}\"{}", name, suggest(name, known)));
}

Expr compose(std::string_view pattern, const std::vector<Expr>& parts) {
    return parse_expr(pattern, [&](const std::string& name) { return parts.at(name[0] - 'a'); });
}

}  // namespace ktune
