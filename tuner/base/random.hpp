#pragma once

#include <cstdint>
#include <span>

namespace ktune {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers on every platform.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t bits() {
        std::uint64_t mixed = state_ += step;
        mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        return mixed ^ (mixed >> 31);
    }

    /// What `bits` gives after `place` earlier calls.
    static std::uint64_t bits_at(std::uint64_t seed, std::uint64_t place) {
        return Random(seed + place * step).bits();
    }

    /// From 0 to `count` - 1.
    std::uint64_t below(std::uint64_t count) { return bits() % count; }

    /// From 0 to just under 1.
    double share() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

private:
    static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;

    std::uint64_t state_;
};

struct PointHash {
    std::uint64_t operator()(std::span<const std::uint32_t> point) const {
        std::uint64_t hash = 0;
        for (const auto place : point) hash = Random(hash ^ place).bits();
        return hash;
    }
};

}  // namespace ktune
