#include "service/answers/log_sizes.hpp"

#include <cmath>
#include <numeric>
#include "tuner/sizes/size_place.hpp"

namespace ktune::service {

LogSizes::LogSizes(const KnownKernel& kernel, const Problem& problem)
    : logs(size_logs(kernel.spec_or_null(), problem)) {
    for (const auto& [name, value] : problem) {
        choices += name;
        if (!is_size(kernel.spec_or_null(), name, value)) choices += '=' + value.text();
        choices += '\n';
    }
}

double LogSizes::level() const {
    return std::accumulate(logs.begin(), logs.end(), 0.0);
}

double LogSizes::distance(const LogSizes& other) const {
    return size_distance(logs, other.logs);
}

std::string LogSizes::bucket() const {
    auto text = choices;
    for (const double log : logs) text += std::to_string(static_cast<int>(std::floor(log))) + ' ';
    return text;
}

}  // namespace ktune::service
