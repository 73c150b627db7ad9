#pragma once

#include <vector>

#include "tuner/search/gaussian_process.hpp"
#include "tuner/space/domain.hpp"

namespace ktune {

/// The ways in which two Configs may be alike. For each param: the same value; and for numbers a
/// close value, both or neither a power of two, and a like alignment.
class Features {
public:
    explicit Features(const std::vector<Param>& params);

    [[nodiscard]] Row of(const Point& point) const;

    /// How much each feature is expected to matter before anything is measured.
    [[nodiscard]] std::vector<double> relevance() const;

    /// What each feature is expected to add to a score: a little for a power of two, which suits
    /// the warps, banks and cache lines of most devices.
    [[nodiscard]] std::vector<double> slopes() const;

private:
    struct Column {
        std::size_t param;
        double relevance;
        std::vector<float> by_value;
        bool favoured = false;
    };

    std::vector<Column> columns_;
    double varying_params_ = 0;
};

}  // namespace ktune
