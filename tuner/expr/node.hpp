#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "tuner/expr/expr.hpp"
#include "tuner/expr/operators.hpp"

namespace ktune {

/// A part of an expression. Parts are shared, so a `[let]` is parsed once however often it is used.
struct ExprNode {
    enum class Kind {
        constant,
        variable,
        apply,        ///< An Operator.
        conjunction,  ///< a and b
        disjunction,  ///< a or b
        conditional,  ///< b if a else c
        member,       ///< a in [b, ..]
        element,      ///< [b, ..][a]
        to_string,    ///< str(a)
    };

    Kind kind = Kind::constant;
    std::string name;  ///< Of the variable, or the operator's word.
    std::vector<Expr> operands;
    const Operator* applied = nullptr;
    std::size_t slot = 0;
    Value constant;
    std::size_t weight = 1;  ///< Parts in all, a shared one counted each time.
    std::size_t depth = 1;
};

/// Throws InputError (`limit`) where evaluating the result could take too long or recurse too deep.
[[nodiscard]] Expr join_parts(ExprNode::Kind kind, std::string_view name,
                              std::vector<Expr> operands, const Operator* applied = nullptr);

[[nodiscard]] Expr apply_operator(const Operator& applied, std::vector<Expr> operands);

}  // namespace ktune
