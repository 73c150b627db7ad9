#include "tuner/sizes/size_place.hpp"
#include "tuner/base/random.hpp"
#include "tuner/sizes/coverage.hpp"

#include <algorithm>
#include <bit>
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

std::vector<Problem> problems_between(const Spec& spec, const std::vector<Problem>& known,
                                      std::size_t count) {
    Coverage coverage;
    for (const auto& problem : known) coverage.add(spec, problem);
    Random random(1);
    std::vector<Problem> problems(count, known.at(0));
    for (std::size_t place = 0; place < count; ++place) {
        for (const auto& size : coverage.sizes()) {
            if (size.least == size.most) continue;
            const auto least = static_cast<double>(std::max(size.least, size.step));
            const double drawn =
                least * std::pow(static_cast<double>(size.most) / least, random.share());
            const std::int64_t steps = std::llround(drawn / static_cast<double>(size.step));
            problems[place][size.name] =
                size.step *
                (place % 2 == 0 ? steps : steps / round_step(steps) * round_step(steps));
        }
    }
    return problems;
}

std::int64_t round_step(std::int64_t size) {
    return std::max<std::int64_t>(
        static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(size)) / 4, 1);
}

}  // namespace ktune
