#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tuner/spec/spec.hpp"
#include <string>

namespace ktune {

/// Whether the Problems at which a Config has passed cover another one. They must be three or more.
/// Each size must lie between two of theirs, and be as round as all of theirs are: passes at 1024
/// and 4096 say nothing of a tile that is cut short.
class Coverage {
public:
    /// It holds a reference to `asked`.
    Coverage(const Spec& spec, const Problem& asked);

    /// Returns whether the passes so far are enough.
    bool add(const Problem& passed);

private:
    struct Size {
        const std::string* name = nullptr;
        std::int64_t asked = 0;
        bool from_below = false;
        bool from_above = false;
        std::int64_t step = 0;  ///< The greatest common divisor of the passes.
    };

    std::vector<Size> sizes_;
    std::size_t passes_ = 0;
};

}  // namespace ktune
