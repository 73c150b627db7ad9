#include "tuner/draft/grid.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

namespace ktune {
namespace {

bool name_holds(const std::string& name, std::initializer_list<const char*> parts) {
    return std::ranges::any_of(parts,
                               [&](const char* part) { return boost::icontains(name, part); });
}

class GridReader {
public:
    GridReader(const KernelFacts& facts, const KernelUse& use,
               const std::vector<std::string>& wholes)
        : facts_(facts), use_(use), wholes_(wholes) {
        for (const auto& buffer : use.buffers) {
            for (const auto& access : buffer.second.accesses) indices_.push_back(access.index);
        }
        for (const auto& limit : use.limits) indices_.push_back(limit.value);
    }

    Grid read() {
        std::size_t dimensions = 1;
        for (std::size_t axis = 1; axis < 3; ++axis) {
            for (const auto* index : {"get_global_id", "get_group_id", "get_local_id"}) {
                if (facts_.says({index, "(", std::to_string(axis)}) ||
                    facts_.required_local[axis] > 1)
                    dimensions = axis + 1;
            }
        }
        grid_.axes.resize(dimensions);
        grid_.uses_groups = calls(
            {"get_local_", "get_group_id", "get_num_groups", "barrier", "sub_group", "work_group"});
        grid_.knows_extent = !calls({"get_global_size", "get_num_groups", "get_global_offset"});
        for (std::size_t axis = 0; axis < dimensions; ++axis) read_test(axis);
        for (std::size_t axis = 0; axis < dimensions; ++axis) read_indices(axis);
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
            for (const auto& name : wholes_) {
                if (sounds_like_size(name) && !sounds_like_offset(name) && !bounds_loop(name))
                    offer_extent(axis, name);
            }
            read_side(axis);
        }
        return grid_;
    }

private:
    bool calls(std::initializer_list<const char*> parts) const {
        return std::ranges::any_of(facts_.functions, [&](const OutlinedFunction& function) {
            return std::ranges::any_of(function.names,
                                       [&](const auto& name) { return name_holds(name, parts); });
        });
    }

    bool bounds_loop(const std::string& name) const {
        return std::ranges::any_of(use_.loop_limits,
                                   [&](const Limit& limit) { return limit.bound.names(name); });
    }

    bool has_argument(const Polynomial& value) const {
        return std::ranges::any_of(wholes_, [&](const auto& name) { return value.names(name); });
    }

    /// The side of a group that covers `tile * group + local + rest`, or 0. A loop in `rest` goes
    /// through the tile in strides of one side.
    static Polynomial tile_side(const Polynomial& tile, const Polynomial& rest) {
        if (!rest.varies()) return tile;
        if (rest.terms.size() != 1) return 0;
        const auto side = rest.coefficient(*std::ranges::find_if(
            rest.terms.begin()->first, [](const auto& name) { return name.starts_with('@'); }));
        return side == 1 || side.varies() ? 0 : side;
    }

    /// The first test of an index that comes from this dimension alone.
    void read_test(std::size_t number) {
        auto& axis = grid_.axes[number];
        const auto digit = std::to_string(number);
        for (const auto& limit : use_.limits) {
            bool by_group = !limit.value.names("@g" + digit);
            const auto index = (by_group ? "@w" : "@g") + digit;
            auto step = limit.value.coefficient(index);
            auto rest = limit.value.with(index, 0);
            bool adds_local = rest.coefficient("@l" + digit) == 1;
            rest = rest.with("@l" + digit, 0);
            // A tile that is a multiple of the group's own side suits any group.
            if (by_group && adds_local && step.names("@s" + digit)) {
                step = step.coefficient("@s" + digit);
                by_group = adds_local = false;
            }
            if (step.terms.size() != 1 || step.varies() || step.subtracts() ||
                limit.bound.varies() || limit.bound.terms.empty() || rest.has("@g") ||
                rest.has("@w") || rest.has("@l"))
                continue;
            // Spare work-items at a border fail the test, as those past the end do.
            auto extent = limit.bound;
            std::erase_if(extent.terms, [](const auto& term) { return term.second < 0; });
            if (axis.is_tested) {
                grid_.knows_extent &= extent == axis.extent;
            } else if (!extent.terms.empty()) {
                axis = {.extent = extent, .step = step, .by_group = by_group, .is_tested = true};
                if (by_group && adds_local && !has_argument(step))
                    axis.side = tile_side(step, rest);
                grid_.knows_extent &= has_argument(extent) && !has_argument(step) &&
                                      !rest.subtracts() &&
                                      (by_group ? axis.side != 0 : !adds_local);
            }
        }
        grid_.knows_extent &= axis.is_tested;
    }

    void offer_extent(std::size_t number, const std::string& name) {
        const auto has_it = [&](const GridAxis& axis) { return axis.extent.names(name); };
        if (grid_.axes[number].extent == 0 && std::ranges::none_of(grid_.axes, has_it))
            grid_.axes[number].extent = Polynomial(name);
    }

    /// Without a test: in `row * cols + col`, whatever counts `col` is likely to end at `cols`.
    void read_indices(std::size_t number) {
        auto& axis = grid_.axes[number];
        if (axis.is_tested) return;
        const auto digit = std::to_string(number);
        const auto is_used = [&](const std::string& name) {
            return std::ranges::any_of(indices_, [&](auto& index) { return index.names(name); });
        };
        axis.by_group = is_used("@w" + digit) && !is_used("@g" + digit);
        for (const auto& index : indices_) {
            auto step = index.coefficient((axis.by_group ? "@w" : "@g") + digit);
            if (step.terms.size() != 1 || step.varies() || step.subtracts()) continue;
            for (const auto& name : wholes_) {
                if (!has_argument(step) && index.coefficient(name).varies())
                    offer_extent(number, name);
            }
            for (const auto& name : wholes_) step = step.with(name, 1);
            const bool is_tile =
                axis.by_group ? index.names("@l" + digit) : !step.terms.begin()->first.empty();
            if (axis.step == 1 && is_tile) axis.step = step;
        }
    }

    void read_side(std::size_t number) {
        auto& axis = grid_.axes[number];
        if (facts_.required_local[number] > 0) {
            const bool is_read = number < use_.required.size() && !use_.required[number].varies();
            grid_.knows_extent &= axis.side == 0 || (is_read && axis.side == use_.required[number]);
            axis.side = is_read ? use_.required[number] : facts_.required_local[number];
        }
        if (axis.side != 0 || !grid_.uses_groups) return;
        const bool has_tile = facts_.says({"local"}) || facts_.says({"__local"});
        grid_.knows_sides &= !has_tile && !axis.by_group && calls({"get_local_size"});
        const auto digit = std::to_string(number);
        if (!facts_.says({"get_local_id", "(", digit}) && !calls({"sub_group"})) {
            if (has_tile || axis.by_group) axis.side = 1;
            return;
        }
        std::vector<std::string> named;
        for (const auto& macro : facts_.macros) {
            if (macro.use == SourceMacro::Use::tunable &&
                name_holds(macro.name, {"block", "group", "wg", "tpb", "threads", "local_size"}) &&
                !name_holds(macro.name, {"blocks", "groups"}))
                named.push_back(macro.name);
        }
        std::ranges::sort(named);
        if (!named.empty()) axis.side = Polynomial(named[std::min(number, named.size() - 1)]);
        if (axis.side != 0 || facts_.says({"get_local_size", "(", digit})) return;
        if (axis.by_group && axis.step != 1 && !has_argument(axis.step)) axis.side = axis.step;
        // The index into a tile of local memory needs a group that is no larger than the tile.
        for (const auto& macro : facts_.macros) {
            if (axis.side == 0 && has_tile && facts_.says({"[", macro.name}))
                axis.side = macro.use == SourceMacro::Use::tunable
                                ? Polynomial(macro.name)
                                : Polynomial(whole_token(macro.value).value_or(0));
        }
    }

    const KernelFacts& facts_;
    const KernelUse& use_;
    const std::vector<std::string>& wholes_;
    std::vector<Polynomial> indices_;
    Grid grid_;
};

}  // namespace

bool sounds_like_size(const std::string& name) {
    const auto lower = boost::to_lower_copy(name);
    return lower.starts_with('n') || lower.starts_with("ld") || lower == "m" || lower == "k" ||
           lower == "w" || lower == "h" ||
           name_holds(name, {"size", "count", "num", "len", "width", "height", "depth", "rows",
                             "cols", "dim", "pitch", "stride"});
}

bool sounds_like_offset(const std::string& name) {
    return name_holds(name, {"offs", "_off"}) || boost::istarts_with(name, "off");
}

Grid read_grid(const KernelFacts& facts, const KernelUse& use,
               const std::vector<std::string>& wholes) {
    return GridReader(facts, use, wholes).read();
}

}  // namespace ktune
