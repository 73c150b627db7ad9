#pragma once

#include <string_view>
#include <vector>

#include "tuner/plan/value.hpp"

namespace ktune {

struct ExprToken {
    enum class Kind { literal, name, symbol, end };

    Kind kind = Kind::end;
    std::string_view text;  ///< Keywords such as `and` are symbols.
    Value value;            ///< Of a literal.
};

/// The last is an `end`. Throws InputError, and says how Python spells an operator of C's.
[[nodiscard]] std::vector<ExprToken> split_expr(std::string_view text);

}  // namespace ktune
