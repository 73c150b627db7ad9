#include "tuner/sizes/size_place.hpp"

#include <algorithm>
#include <cmath>

namespace ktune {

std::vector<double> size_logs(const Spec* spec, const Problem& problem) {
    std::vector<double> logs;
    for (const auto& [name, value] : problem) {
        if (is_size(spec, name, value)) logs.push_back(std::log2(std::max(value.number(), 0.5)));
    }
    return logs;
}

double size_distance(std::span<const double> a, std::span<const double> b) {
    double sum = 0;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) sum += std::abs(a[i] - b[i]);
    return sum;
}

}  // namespace ktune
