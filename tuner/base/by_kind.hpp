#pragma once

#include <type_traits>
#include <variant>

namespace ktune {

template <class... Cases>
struct KindCases : Cases... {
    using Cases::operator()...;
};

/// Calls the one of `cases` that takes what `variant` holds. Each kind needs a case that names it,
/// so that the compiler finds every place that a new kind must reach.
template <class... Kinds, class... Cases>
auto by_kind(const std::variant<Kinds...>& variant, Cases... cases) {
    struct NewKind {};
    static_assert(!std::is_invocable_v<KindCases<Cases...>, NewKind>, "a case takes any kind");
    return std::visit(KindCases<Cases...>{cases...}, variant);
}

}  // namespace ktune
