#include "tuner/trial/comparison.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

namespace ktune {
namespace {

/// Whether `got` passes for `want`. If so, its error or its being a hole is noted in `difference`.
bool lane_passes(const Tolerance& tolerance, std::uint64_t hole, std::uint64_t got,
                 std::uint64_t want, Difference& difference) {
    if (tolerance.same_bits) return got == want;
    const auto& type = tolerance.type;
    const bool wants_hole = tolerance.holes && want == hole;
    if (wants_hole && got == tolerance.poison) {
        ++difference.holes;
        return true;
    }
    if (got == want) return true;
    if (wants_hole) return false;

    const double wanted = lane_number(type, want);
    double error = 0;
    if (type.kind == Type::Kind::floating) {
        const double number = lane_number(type, got);
        if (std::isnan(wanted)) return std::isnan(number) && got != tolerance.poison;
        if (std::isinf(wanted)) return false;
        error = std::abs(number - wanted);
    } else {
        const auto a = order_key(type, got);
        const auto b = order_key(type, want);
        error = static_cast<double>(a > b ? a - b : b - a);
    }
    if (!(error <= tolerance.atol + tolerance.rtol * std::abs(wanted))) return false;
    difference.error = std::max(difference.error, error);
    return true;
}

/// Calls `visit` with the start of each element. Where the tolerance allows holes, it leaves out
/// those that begin with either poison, since one byte may equal a poison by chance on both sides.
/// Returns how many begin with the run's own.
std::int64_t each_written(const Tolerance& tolerance, std::span<const std::byte> values,
                          const auto& visit) {
    const auto lane_bytes = tolerance.type.lane_bytes;
    const auto first = poison_bits(Poison::first, lane_bytes);
    const auto second = poison_bits(Poison::second, lane_bytes);
    std::int64_t poisoned = 0;
    for (std::size_t at = 0; at < values.size(); at += tolerance.type.size_bytes()) {
        const auto bits = lane_at(&values[at], lane_bytes);
        if (!tolerance.holes || (bits != first && bits != second)) {
            visit(&values[at]);
        } else if (bits == tolerance.poison) {
            ++poisoned;
        }
    }
    return poisoned;
}

std::vector<std::byte> sorted_elements(const Tolerance& tolerance,
                                       std::span<const std::byte> values) {
    const auto& type = tolerance.type;
    const auto key = [&](const std::byte* element, std::size_t lane) {
        return order_key(type, lane_at(element + lane * type.lane_bytes, type.lane_bytes));
    };
    std::vector<std::pair<std::uint64_t, const std::byte*>> elements;
    each_written(tolerance, values, [&](const std::byte* element) {
        elements.emplace_back(key(element, 0), element);
    });
    std::sort(elements.begin(), elements.end(), [&](const auto& a, const auto& b) {
        if (a.first != b.first) return a.first < b.first;
        for (std::size_t lane = 1; lane < type.lanes; ++lane) {
            const auto order = key(a.second, lane) <=> key(b.second, lane);
            if (std::is_neq(order)) return std::is_lt(order);
        }
        return false;
    });
    std::vector<std::byte> sorted;
    sorted.reserve(elements.size() * type.size_bytes());
    for (const auto& element : elements) {
        sorted.insert(sorted.end(), element.second, element.second + type.size_bytes());
    }
    return sorted;
}

void pad_with(std::vector<std::byte>& values, std::size_t size_bytes, std::uint64_t lane,
              std::size_t lane_bytes) {
    const auto* bytes = reinterpret_cast<const std::byte*>(&lane);
    while (values.size() < size_bytes) values.insert(values.end(), bytes, bytes + lane_bytes);
}

}  // namespace

std::uint64_t poison_bits(Poison poison, std::size_t lane_bytes) {
    const bool first = poison == Poison::first;
    switch (lane_bytes) {
        case 1:
            return first ? 0xa5 : 0x5a;
        case 2:
            return first ? 0x7fe5 : 0x795a;
        case 4:
            return first ? 0x7fe5a5a5 : 0x7e5a5a5a;
        default:
            return first ? 0x7ffda5a5a5a5a5a5 : 0x7e5a5a5a5a5a5a5a;
    }
}

Difference compare_each(const Tolerance& tolerance, std::span<const std::byte> got,
                        std::span<const std::byte> want) {
    const auto lane_bytes = tolerance.type.lane_bytes;
    const auto hole = poison_bits(Poison::first, lane_bytes);
    // Equal blocks pass as a whole, unless they might hide a value that should have stayed poison.
    const bool skips_equal = !tolerance.holes || tolerance.poison == hole;
    constexpr std::size_t block_bytes = 4096;
    Difference difference;
    for (std::size_t block = 0; block < got.size(); block += block_bytes) {
        const auto end = std::min(block + block_bytes, got.size());
        if (skips_equal && std::memcmp(&got[block], &want[block], end - block) == 0) continue;
        for (auto at = block; at < end; at += lane_bytes) {
            if (tolerance.type.lanes == 3 && at / lane_bytes % 4 == 3) continue;
            const auto got_bits = lane_at(got.data() + at, lane_bytes);
            const auto want_bits = lane_at(want.data() + at, lane_bytes);
            if (lane_passes(tolerance, hole, got_bits, want_bits, difference)) continue;
            if (difference.failed++ > 0) continue;
            difference.first = at / lane_bytes;
            difference.got = got_bits;
            difference.want = want_bits;
        }
    }
    return difference;
}

Difference compare_sorted(const Tolerance& tolerance, std::span<const std::byte> got,
                          std::span<const std::byte> want) {
    const auto& type = tolerance.type;
    const auto hole = poison_bits(Poison::first, type.lane_bytes);

    // The same elements in another order have the same sum of hashes, which saves the sorting.
    std::uint64_t balance = 0;
    const auto hash = [&](const std::byte* element) {
        return XXH3_64bits(element, type.lanes * type.lane_bytes);
    };
    const auto holes =
        each_written(tolerance, got, [&](const std::byte* element) { balance += hash(element); });
    const auto by_chance =
        each_written(tolerance, want, [&](const std::byte* element) { balance -= hash(element); });

    Difference difference;
    if (balance != 0) {
        auto got_sorted = sorted_elements(tolerance, got);
        auto want_sorted = sorted_elements(tolerance, want);
        pad_with(got_sorted, want_sorted.size(), tolerance.poison, type.lane_bytes);
        pad_with(want_sorted, got_sorted.size(), hole, type.lane_bytes);
        difference = compare_each(tolerance, got_sorted, want_sorted);
    }
    difference.holes = (holes - by_chance) * type.lanes;
    return difference;
}

Type sum_type(Type type) {
    type.bfloat = false;
    type.lane_bytes =
        type.kind == Type::Kind::floating ? 8 : std::max<std::size_t>(type.lane_bytes, 4);
    return type;
}

Difference compare_sums(const Tolerance& tolerance, std::span<const std::byte> got,
                        std::span<const std::byte> want) {
    const auto& type = tolerance.type;
    const auto wide = sum_type(type);
    std::int64_t holes = 0;
    const auto sums = [&](std::span<const std::byte> values) {
        std::vector<std::byte> element(wide.size_bytes());
        for (std::size_t lane = 0; lane < type.lanes; ++lane) {
            long double real = 0;
            std::uint64_t whole = 0;
            holes = each_written(tolerance, values, [&](const std::byte* start) {
                const auto bits = lane_at(start + lane * type.lane_bytes, type.lane_bytes);
                real += lane_number(type, bits);
                whole += type.kind == Type::Kind::signed_integer
                             ? sign_extended(bits, type.lane_bytes)
                             : bits;
            });
            if (type.kind == Type::Kind::floating)
                whole = std::bit_cast<std::uint64_t, double>(real);
            std::memcpy(&element[lane * wide.lane_bytes], &whole, wide.lane_bytes);
        }
        return element;
    };
    const auto want_sums = sums(want);
    const auto by_chance = holes;
    const auto got_sums = sums(got);
    auto difference = compare_each({.type = wide, .atol = tolerance.atol, .rtol = tolerance.rtol},
                                   got_sums, want_sums);
    difference.holes = (holes - by_chance) * type.lanes;
    return difference;
}

std::optional<double> largest_value(const Type& type, std::span<const std::byte> values) {
    std::optional<double> largest;
    for (std::size_t at = 0; at < values.size(); at += type.lane_bytes) {
        const double number = std::abs(lane_number(type, lane_at(&values[at], type.lane_bytes)));
        if (std::isfinite(number)) largest = std::max(largest.value_or(0), number);
    }
    return largest;
}

}  // namespace ktune
