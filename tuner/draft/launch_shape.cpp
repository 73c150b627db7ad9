#include "tuner/draft/launch_shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/draft/questions.hpp"

namespace ktune {

std::vector<std::string> write_shape(const Grid& grid, bool driver_may_group, TomlWriter& launch) {
    // Spare work-items are safe only behind a test, so without one the grid is never rounded.
    const bool in_groups =
        std::ranges::all_of(grid.axes, [](auto& axis) { return axis.is_tested || axis.by_group; });
    std::vector<std::string> constraints;
    std::vector<std::string> counts;
    std::vector<std::string> sides;
    for (const auto& axis : grid.axes) {
        const bool is_rounded = axis.is_tested && !axis.by_group;
        const auto step = is_rounded ? axis.step * axis.side : axis.step;
        auto count = step == 1 ? axis.extent.factor_text()
                               : fmt::format("ceil_div({}, {})", axis.extent.text(), step.text());
        if (!in_groups && (axis.is_tested || axis.by_group))
            count += " * " + axis.side.factor_text();
        counts.push_back(count);
        sides.push_back(axis.side.text());
        if (axis.is_tested || step == 1) continue;
        const bool is_word = step.text().find(' ') == std::string::npos;
        constraints.push_back(fmt::format("{} % {} == 0", axis.extent.factor_text(),
                                          is_word ? step.text() : '(' + step.text() + ')'));
    }
    if (!grid.knows_extent) {
        add_question(launch, fmt::format("how many {} does your program launch? No test of "
                                         "the kernel's index settles that",
                                         in_groups ? "groups" : "work-items"));
    }
    launch.set(in_groups ? "groups" : "global", counts);
    if (!grid.knows_sides)
        add_question(launch, "which shape of group does the kernel need? Its code depends on that");
    launch.set("local", sides);
    if (!driver_may_group) return constraints;
    launch.comment("A side of 0 leaves the groups to the driver.");
    launch.set("driver_local", true);
    for (std::size_t axis = 1; axis < sides.size(); ++axis)
        constraints.push_back(fmt::format("({} == 0) == ({} == 0)", sides[0], sides[axis]));
    return constraints;
}

}  // namespace ktune
