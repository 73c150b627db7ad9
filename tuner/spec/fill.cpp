#include "tuner/spec/fill.hpp"

#include <fmt/core.h>
#include <map>
#include <vector>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tuner/base/hash.hpp"
#include "tuner/base/parallel.hpp"
#include "tuner/base/random.hpp"
#include "tuner/plan/struct_layout.hpp"

namespace ktune {
namespace {

/// Each lane is `draw` of the random bits at its place, so the bytes do not depend on the threads.
template <class Lane, class Draw>
Fill drawn_lanes(std::uint64_t seed, Draw draw) {
    return [=](std::span<std::byte> content) {
        split_among_cores(content.size() / sizeof(Lane), [&](std::size_t first, std::size_t last) {
            const auto own_draw = draw;
            const auto own_seed = seed;
            auto* const lanes = content.data();
            for (auto place = first; place < last; ++place) {
                const auto lane = static_cast<Lane>(own_draw(Random::bits_at(own_seed, place)));
                std::memcpy(lanes + place * sizeof(Lane), &lane, sizeof(Lane));
            }
        });
    };
}

/// `draw` gives a lane's bits in the low end of a word.
template <class Draw>
Fill drawn_bits(const Type& type, std::uint64_t seed, Draw draw) {
    switch (type.lane_bytes) {
        case 1:
            return drawn_lanes<std::uint8_t>(seed, draw);
        case 2:
            return drawn_lanes<std::uint16_t>(seed, draw);
        case 4:
            return drawn_lanes<std::uint32_t>(seed, draw);
        default:
            return drawn_lanes<std::uint64_t>(seed, draw);
    }
}

std::uint64_t bits_of_lane(const Type& type, const Value& value) {
    std::uint64_t bits = 0;
    store_lane(type, value, reinterpret_cast<std::byte*>(&bits));
    return bits;
}

/// Integers near zero. Their sum grows only as a random walk does, so a float holds it exactly for
/// any length that fits a device.
Fill small_integers(const Type& type, std::uint64_t seed) {
    std::array<std::uint64_t, 8> lanes{};
    for (int place = 0; place < 8; ++place) {
        const bool is_negative = place >= 4 && type.kind != Type::Kind::unsigned_integer;
        lanes.at(place) = bits_of_lane(type, (place % 4 + 1) * (is_negative ? -1 : 1));
    }
    return drawn_bits(type, seed, [lanes](std::uint64_t bits) { return lanes[bits >> 61]; });
}

Fill random_floats(const Type& type, std::uint64_t seed, double low, double high) {
    const auto within = [=](std::uint64_t bits) {
        return low + (high - low) *
                         (static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53);
    };
    // Rounding may reach `high`, which the range leaves out.
    if (type.lane_bytes == 2) {
        return drawn_lanes<std::uint16_t>(seed, [=, bfloat = type.bfloat](std::uint64_t bits) {
            const Type narrow{.lane_bytes = 2, .bfloat = bfloat};
            const auto lane = to_short_float(narrow, within(bits));
            return from_short_float(narrow, lane) < high ? lane : to_short_float(narrow, low);
        });
    }
    if (type.lane_bytes == 4) {
        return drawn_lanes<float>(seed, [=, top = static_cast<float>(high)](std::uint64_t bits) {
            const auto lane = static_cast<float>(within(bits));
            return lane < top ? lane : static_cast<float>(low);
        });
    }
    return drawn_lanes<double>(
        seed, [=](std::uint64_t bits) { return within(bits) < high ? within(bits) : low; });
}

Fill random_fill(const SpecScope& scope, const std::vector<Formula>& range, const Type& type,
                 std::uint64_t seed) {
    const bool is_floating = type.kind == Type::Kind::floating;
    if (range.empty() && is_floating) return random_floats(type, seed, 0, 1);
    if (range.empty()) {
        const auto unused_bits =
            64 - 8 * type.lane_bytes + (type.kind == Type::Kind::signed_integer ? 1 : 0);
        return drawn_bits(type, seed, [=](std::uint64_t bits) { return bits >> unused_bits; });
    }
    const auto low = scope.value(range[0]);
    const auto high = scope.value(range[1]);
    scope.on_behalf_of(range[0], [&] { return bits_of_lane(type, low); });
    return scope.on_behalf_of(range[1], [&] {
        if (!(low.number() <= high.number()) || !std::isfinite(high.number() - low.number())) {
            throw InputError(
                fmt::format("a range runs from a number up to a larger one, not from {} to {}",
                            low.text(), high.text()));
        }
        if (is_floating) {
            bits_of_lane(type, high);
            return random_floats(type, seed, low.number(), high.number());
        }
        if (high.integer() > low.integer()) bits_of_lane(type, high.integer() - 1);
        const auto first = static_cast<std::uint64_t>(low.integer());
        const auto span = static_cast<std::uint64_t>(high.integer()) - first;
        return drawn_bits(type, seed, [=](std::uint64_t bits) {
            return first + static_cast<std::uint64_t>((__uint128_t{bits} * span) >> 64);
        });
    });
}

/// Empty unless `word` is one of `fill_patterns`.
Fill pattern_fill(const SpecScope& scope, const BufferEntry& entry, const Type& type,
                  std::uint64_t seed, const Value& word) {
    if (word == "random") return random_fill(scope, entry.range, type, seed);
    if (word == "integers") return small_integers(type, seed);
    if (word == "zeros")
        return [](std::span<std::byte> content) { std::ranges::fill(content, std::byte{}); };
    return {};
}

/// An element for which the formula names a pattern gets what that pattern has at its place.
Fill computed_fill(const SpecScope& scope, const BufferEntry& entry, const Type& type,
                   std::uint64_t seed) {
    std::map<Value, Fill> patterns;
    for (const auto& branch : entry.fill->expr.branches()) {
        if (!branch.reads().empty()) continue;
        const auto word = branch.evaluate({});
        if (auto fill = pattern_fill(scope, entry, type, seed, word)) patterns[word] = fill;
    }
    return [=, formula = *entry.fill](std::span<std::byte> content) {
        std::map<Value, std::vector<std::byte>> drawn;
        for (const auto& [word, fill] : patterns) {
            drawn[word].resize(content.size());
            fill(drawn[word]);
        }
        const auto element_bytes = type.size_bytes();
        split_among_cores(content.size() / element_bytes, [&](std::size_t first, std::size_t last) {
            auto own = scope;
            for (auto index = first; index < last; ++index) {
                own.set(own.body().index_slot, index);
                own.on_behalf_of(formula, [&] {
                    const auto value = formula.expr.evaluate(own.slots());
                    const auto start = index * element_bytes;
                    if (const auto pattern = drawn.find(value); pattern != drawn.end()) {
                        std::memcpy(&content[start], &pattern->second[start], element_bytes);
                        return;
                    }
                    for (std::size_t offset = 0; offset < element_bytes; offset += type.lane_bytes)
                        store_lane(type, value, &content[start + offset]);
                });
            }
        });
    };
}

/// Each field is filled as a buffer of its own would be. Padding is zeros.
Fill struct_fill(const SpecScope& scope, const BufferEntry& entry, const Type& type) {
    const auto columns = columns_of(type);
    std::vector<Fill> fills;
    fills.reserve(columns.size());
    for (const auto& column : columns)
        fills.push_back(make_fill(scope, entry.fields[fills.size()], column.type));
    return [=](std::span<std::byte> content) {
        std::ranges::fill(content, std::byte{});
        for (std::size_t i = 0; i < columns.size(); ++i) {
            auto values = gather(columns[i], content);
            fills[i](values);
            scatter(columns[i], values, content);
        }
    };
}

}  // namespace

Fill make_fill(const SpecScope& scope, const BufferEntry& entry, const Type& type) {
    if (type.layout) return struct_fill(scope, entry, type);
    const auto seed = std::stoull(content_hash(entry.name).substr(0, 16), nullptr, 16);
    if (!entry.fill) return random_fill(scope, entry.range, type, seed);
    const auto first = scope.value(*entry.fill);
    if (std::ranges::count(entry.fill->expr.reads(), scope.body().index_slot) != 0)
        return computed_fill(scope, entry, type, seed);
    if (auto fill = pattern_fill(scope, entry, type, seed, first)) return fill;
    const auto lane = scope.on_behalf_of(*entry.fill, [&] { return bits_of_lane(type, first); });
    return drawn_bits(type, seed, [lane](std::uint64_t /*bits*/) { return lane; });
}

}  // namespace ktune
