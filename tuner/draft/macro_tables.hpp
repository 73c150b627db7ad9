#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tuner/draft/grid.hpp"
#include "tuner/draft/toml_writer.hpp"

namespace ktune {

/// A draft's `[params]` and `[defines]`.
struct MacroTables {
    TomlWriter params;
    TomlWriter defines;
    std::vector<std::string> names;  ///< Of the params.
    std::map<std::string, std::int64_t> defaults;
    bool driver_may_group = false;  ///< The sides have 0 among their values.
};

/// Each side of `grid` is set; a name in one that is no macro becomes a param too. Macros that are
/// types become choices of `problem`.
[[nodiscard]] MacroTables write_macros(const KernelFacts& facts, const Grid& grid,
                                       TomlWriter& problem);

}  // namespace ktune
