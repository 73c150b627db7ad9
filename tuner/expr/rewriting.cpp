#include <algorithm>
#include <utility>
#include <vector>

#include "tuner/base/error.hpp"
#include "tuner/expr/expr.hpp"
#include "tuner/expr/node.hpp"

namespace ktune {

const Value* Expr::constant() const {
    return root_->kind == ExprNode::Kind::constant ? &root_->constant : nullptr;
}

Expr Expr::given(Slots known) const {
    using Kind = ExprNode::Kind;
    const auto& node = *root_;
    if (node.kind == Kind::variable && known[node.slot] != nullptr) return Expr(*known[node.slot]);
    if (node.operands.empty()) return *this;

    std::vector<Expr> parts{node.operands[0].given(known)};
    if (const auto* first = parts[0].constant()) {
        const bool truth = first->truth();
        if (node.kind == Kind::conditional) return node.operands[truth ? 1 : 2].given(known);
        if (node.kind == Kind::conjunction) return truth ? node.operands[1].given(known) : parts[0];
        if (node.kind == Kind::disjunction) return truth ? parts[0] : node.operands[1].given(known);
    }
    for (const auto& operand : std::span(node.operands).subspan(1))
        parts.push_back(operand.given(known));
    const bool is_known =
        std::ranges::all_of(parts, [](const Expr& part) { return part.constant() != nullptr; });
    auto joined = join_parts(node.kind, node.name, std::move(parts), node.applied);
    try {
        return is_known ? Expr(joined.evaluate({})) : joined;
    } catch (const InputError&) {
        return joined;  // It fails only if it is reached.
    }
}

std::vector<Expr> Expr::conjuncts() const {
    if (root_->kind != ExprNode::Kind::conjunction) return {*this};
    auto parts = root_->operands[0].conjuncts();
    for (auto& part : root_->operands[1].conjuncts()) parts.push_back(std::move(part));
    return parts;
}

Expr Expr::unrounded() const {
    const auto& node = *root_;
    if (node.operands.empty()) return *this;
    const auto name = node.applied == nullptr ? "" : node.applied->name;
    if (name == "round_up" || name == "ceil" || name == "whole")
        return node.operands[0].unrounded();

    std::vector<Expr> parts;
    parts.reserve(node.operands.size());
    for (const auto& operand : node.operands) {
        // A condition must go on choosing the same arm.
        const bool chooses = parts.empty() && node.kind != ExprNode::Kind::apply;
        parts.push_back(chooses ? operand : operand.unrounded());
    }
    if (name == "ceil_div" || name == "//") return apply_operator(*find_operator("/"), parts);
    return join_parts(node.kind, node.name, std::move(parts), node.applied);
}

}  // namespace ktune
