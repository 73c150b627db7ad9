#pragma once

#include <string>
#include <vector>

#include "tuner/space/domain.hpp"

namespace ktune {

/// A param with the values 1 to `count`.
inline Param counting(std::string name, int count) {
    Param param{std::move(name), {}};
    for (int value = 1; value <= count; ++value) param.values.emplace_back(value);
    return param;
}

/// Params a, b, c, .., each with the values 1 to `values`.
inline Domain lettered(int params, int values, const std::vector<std::string>& constraints) {
    std::vector<Param> all;
    all.reserve(params);
    for (int i = 0; i < params; ++i) all.push_back(counting({static_cast<char>('a' + i)}, values));
    return make_domain(std::move(all), constraints, {});
}

inline std::int64_t sum_of(const Config& config) {
    std::int64_t sum = 0;
    for (const auto& [name, value] : config) sum += value.integer();
    return sum;
}

}  // namespace ktune
