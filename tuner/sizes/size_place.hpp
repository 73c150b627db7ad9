#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// log2 of each size, in the order of their names. A size of 0 counts as half of 1.
[[nodiscard]] std::vector<double> size_logs(const Spec* spec, const Problem& problem);

/// The sum of `abs(log2(ratio))`.
[[nodiscard]] double size_distance(std::span<const double> a, std::span<const double> b);

/// A round size is a multiple of this, which leaves four between one power of two and the next.
[[nodiscard]] std::int64_t round_step(std::int64_t size);

/// Problems whose sizes lie between those of `known`, and are as round as theirs all are. The same
/// Problems give the same ones.
[[nodiscard]] std::vector<Problem> problems_between(const Spec& spec,
                                                    const std::vector<Problem>& known,
                                                    std::size_t count);

}  // namespace ktune
