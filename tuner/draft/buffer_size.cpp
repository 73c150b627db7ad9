#include "tuner/draft/buffer_size.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ktune {
namespace {

/// Constant memory may be as small as 64 KiB.
constexpr std::int64_t draft_constant_size = 256;

std::vector<Limit> limits_of(const Grid& grid) {
    std::vector<Limit> limits;
    for (std::size_t number = 0; number < grid.axes.size(); ++number) {
        const auto& axis = grid.axes[number];
        const auto digit = std::to_string(number);
        limits.push_back({Polynomial("@l" + digit), axis.side});
        if (axis.is_tested) continue;
        limits.push_back({axis.step * Polynomial((axis.by_group ? "@w" : "@g") + digit),
                          axis.extent - axis.step + 1});
    }
    return limits;
}

void keep_largest(std::vector<Polynomial>& sizes, const Polynomial& size) {
    if (std::ranges::any_of(sizes, [&](auto& other) { return !(other - size).subtracts(); }))
        return;
    std::erase_if(sizes, [&](const Polynomial& other) { return !(size - other).subtracts(); });
    sizes.push_back(size);
}

}  // namespace

BufferSize buffer_size(const BufferUse& buffer, bool is_constant, const Grid& grid,
                       const MacroTables& macros) {
    BufferSize result{.doubt = buffer.escapes ? "the kernel uses it as a pointer" : ""};
    bool is_bounded = !buffer.escapes;
    const auto of_grid = limits_of(grid);
    for (const auto& access : buffer.accesses) {
        auto limits = access.limits;
        limits.insert(limits.end(), of_grid.begin(), of_grid.end());
        const auto reached = largest(access.index, limits) + 1;
        // A caller's buffer cannot depend on a param.
        auto size = reached;
        for (const auto& [name, value] : macros.defaults) size = size.with(name, value);
        if (result.doubt.empty() && (size.varies() || size != reached || access.index.subtracts()))
            result.doubt = fmt::format("the source does not bound {:.80}", access.text);
        is_bounded &= !size.varies();
        if (!size.varies()) keep_largest(result.sizes, size);
    }
    Polynomial all = 1;
    for (const auto& axis : grid.axes) all = all * axis.extent;
    const auto grows_with_grid = [&](const Polynomial& size) {
        return std::ranges::any_of(all.terms, [&](const auto& term) {
            return std::ranges::any_of(term.first, [&](auto& name) { return size.names(name); });
        });
    };
    // A few known accesses, such as `&x[offset]`, say little of a buffer that has unknown ones.
    if (!is_bounded && std::ranges::none_of(result.sizes, grows_with_grid))
        result.sizes = {is_constant ? Polynomial(draft_constant_size) : all};
    if (result.sizes.empty()) result.sizes = {1};
    return result;
}

}  // namespace ktune
