#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// The sizes that a Config's passes speak for, once they are three or more. Each size must lie
/// between two of theirs, and be as round as all of theirs are: passes at 1024 and 4096 say nothing
/// of a tile that is cut short. Sizes that grew in step, as a square's sides do, must keep to it.
class Coverage {
public:
    struct Size {
        std::string name;
        std::int64_t least = 0;
        std::int64_t most = 0;
        std::int64_t step = 0;  ///< The greatest common divisor of the passes.
    };

    void add(const Spec& spec, const Problem& passed);

    [[nodiscard]] bool covers(const Problem& problem) const;

    [[nodiscard]] const std::vector<Size>& sizes() const { return sizes_; }

private:
    /// One size over another, at the passes.
    struct Ratio {
        std::size_t upper = 0;
        std::size_t lower = 0;
        double least = INFINITY;
        double most = 0;
    };

    [[nodiscard]] double ratio_at(const Ratio& ratio, const Problem& problem) const;

    std::vector<Ratio> ratios_;
    std::vector<Size> sizes_;
    std::size_t passes_ = 0;
};

}  // namespace ktune
