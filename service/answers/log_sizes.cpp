#include "service/answers/log_sizes.hpp"

#include <cmath>
#include <numeric>

namespace ktune::service {

LogSizes::LogSizes(const KnownKernel& kernel, const Problem& problem) {
    for (const auto& [name, value] : problem) {
        choices += name;
        if (is_size(kernel.spec_or_null(), name, value)) {
            logs.push_back(std::log2(std::max(value.number(), 0.5)));
        } else {
            choices += '=' + value.text();
        }
        choices += '\n';
    }
}

double LogSizes::level() const {
    return std::accumulate(logs.begin(), logs.end(), 0.0);
}

double LogSizes::distance(const LogSizes& other) const {
    double sum = 0;
    for (std::size_t i = 0; i < std::min(logs.size(), other.logs.size()); ++i) {
        sum += std::abs(logs[i] - other.logs[i]);
    }
    return sum;
}

std::string LogSizes::bucket() const {
    auto text = choices;
    for (const double log : logs) text += std::to_string(static_cast<int>(std::floor(log))) + ' ';
    return text;
}

}  // namespace ktune::service
