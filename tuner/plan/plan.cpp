#include "tuner/plan/plan.hpp"

#include <algorithm>
#include <array>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune {
namespace {

constexpr std::array<std::string_view, 4> role_words{"in", "out", "inout", "scratch"};

}  // namespace

std::string to_text(Role role) {
    return std::string(role_words.at(static_cast<std::size_t>(role)));
}

Role parse_role(std::string_view word) {
    const auto* found = std::ranges::find(role_words, word);
    if (found == role_words.end()) {
        throw InputError("unknown role \"" + std::string(word) + "\"" +
                         suggest(word, {role_words.begin(), role_words.end()}));
    }
    return static_cast<Role>(found - role_words.begin());
}

}  // namespace ktune
