#include "service/methods/read_range.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ktune::service {

std::optional<SizeRange> read_range(const KnownKernel& kernel, const Problem& given) {
    if (!kernel.has_spec()) return std::nullopt;
    const auto& keys = kernel.spec()->problem;
    Problem lower = given;
    Problem upper = given;
    std::vector<std::string> names;
    for (const auto& [name, value] : given) {
        const auto text = value.text();
        const auto dots = text.find("..");
        const auto key = std::ranges::find(keys, name, &ProblemKey::name);
        if (dots == std::string::npos || key == keys.end() || !key->choices.empty()) continue;
        if (dots == 0 || dots + 2 == text.size() || text[dots + 2] == '.') {
            throw InputError(
                fmt::format("{0}={1:.100} is no range; give both ends, as in {0}=1..2^20", name,
                            text),
                "bad_problem");
        }
        lower[name] = text.substr(0, dots);
        upper[name] = text.substr(dots + 2);
        names.push_back(name);
    }
    if (names.empty()) return std::nullopt;
    lower = kernel.canonical(lower);
    upper = kernel.canonical(upper);
    SizeRange range;
    for (const auto& name : names) {
        if (upper.at(name) < lower.at(name)) {
            throw InputError(
                fmt::format("the range of {0} ends before it begins; did you mean {0}={1}..{2}?",
                            name, upper.at(name).text(), lower.at(name).text()),
                "bad_problem");
        }
        range.least[name] = lower.at(name);
        range.most[name] = upper.at(name);
    }
    return range;
}

}  // namespace ktune::service
