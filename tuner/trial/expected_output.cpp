#include "tuner/trial/expected_output.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "tuner/base/random.hpp"

namespace ktune {
namespace {

/// The default `atol` would let anything pass for values below this, so it shrinks with them.
constexpr double tiny_value = 0.01;

Magnitudes magnitudes_of(const Type& type, std::span<const std::byte> values) {
    constexpr std::size_t most_kept = 1 << 15;
    Magnitudes found{.any_finite = false};
    std::vector<double> kept;
    std::size_t seen = 0;
    std::size_t negative = 0;
    std::size_t stride = 1;
    for (std::size_t at = 0; at < values.size(); at += type.lane_bytes) {
        if (type.lanes == 3 && at / type.lane_bytes % 4 == 3) continue;
        const double number = lane_number(type, lane_at(&values[at], type.lane_bytes));
        if (!std::isfinite(number)) continue;
        found.any_finite = true;
        if (number == 0) continue;
        found.largest = std::max(found.largest, std::abs(number));
        negative += number < 0 ? 1 : 0;
        if (seen++ % stride == 0) kept.push_back(std::abs(number));
        if (kept.size() < most_kept) continue;
        // Thinning by three keeps all the lanes of a vector in the sample.
        for (std::size_t i = 0; i < most_kept / 3; ++i) kept[i] = kept[3 * i];
        kept.resize(most_kept / 3);
        stride *= 3;
    }
    if (kept.empty()) return found;
    const auto eighths = [&](std::size_t count) {
        const auto place = kept.begin() + static_cast<std::ptrdiff_t>(kept.size() * count / 8);
        std::nth_element(kept.begin(), place, kept.end());
        return *place;
    };
    found.both_signs = negative > 0 && negative < seen;
    found.low = eighths(1);
    found.median = eighths(4);
    found.high = eighths(7);
    return found;
}

/// The factor on the default `atol` for tiny values.
double shrinking(const Magnitudes& sizes, const Type& type) {
    if (sizes.largest == 0) return 1;
    // Beside the peak of a spectrum, what should be zero is the peak's rounding, of either sign.
    const double steps = sizes.high / (epsilon_of(type) * sizes.largest);
    const bool noise = sizes.both_signs && steps > 1.0 / 64 && steps < 16;
    return std::min((noise ? sizes.largest : sizes.high) / tiny_value, 1.0);
}

/// A sum that comes out near zero has the rounding of its neighbours, whose size is `usual`. Values
/// that lie close together have not cancelled, and `rtol` covers them.
double cancelled_size(const ExpectedOutput& output, double usual) {
    const auto& sizes = output.magnitudes;
    if (output.check.compare != Check::Compare::sum) return std::min(usual, sizes.high - sizes.low);
    return sizes.both_signs ? usual * std::sqrt(static_cast<double>(output.check.count)) : 0;
}

}  // namespace

Margin Margin::at_least(const Margin& other) const {
    return {std::max(atol, other.atol), std::max(rtol, other.rtol)};
}

double epsilon_of(const Type& type) {
    if (type.lane_bytes == 2) return type.bfloat ? 0x1p-7 : 0x1p-10;
    return type.lane_bytes == 4 ? 0x1p-23 : 0x1p-52;
}

std::vector<std::byte> read_sample(const DeviceMemory& memory, const Type& type,
                                   std::int64_t count) {
    constexpr std::int64_t runs = 32;
    constexpr std::int64_t run_size = 256;
    const auto element_bytes = type.size_bytes();
    std::vector<std::byte> sample(std::min(count, runs * run_size) * element_bytes);
    if (count <= runs * run_size) {
        memory.read(0, sample);
        return sample;
    }
    const auto share = count / runs;
    const auto run_bytes = run_size * element_bytes;
    for (std::int64_t run = 0; run < runs; ++run) {
        // Even steps could meet the same columns of a matrix every time.
        const auto first = run * share + Random::bits_at(0, run) % (share - run_size + 1);
        memory.read(first * element_bytes, std::span(sample).subspan(run * run_bytes, run_bytes));
    }
    return sample;
}

void ExpectedOutput::measure(std::int64_t input_size) {
    const auto& type = buffer.type;
    if (type.kind != Type::Kind::floating || check.count == 0) return;
    magnitudes = magnitudes_of(type, read_sample(*values, type, check.count));
    // A sample may miss the few values that are not tiny.
    if (!magnitudes.any_finite || (check.default_atol && magnitudes.high < tiny_value)) {
        magnitudes = magnitudes_of(type, values->map(check.count * type.size_bytes()).bytes());
    }

    // Rounding grows as the root of the number of terms, which is a reduction's inputs for each
    // output, or the side of a matrix.
    const auto inputs = static_cast<double>(input_size);
    const double results =
        check.compare == Check::Compare::sum ? 1 : static_cast<double>(check.count);
    const double terms = std::max({inputs / results, std::sqrt(inputs), 16.0});
    rounding.rtol = std::min(8 * epsilon_of(type) * std::sqrt(terms), 0.02);
    rounding.atol = rounding.rtol * cancelled_size(*this, magnitudes.median);
}

Margin ExpectedOutput::margin(const Check& own) const {
    Margin fitted{own.atol, own.default_rtol ? own.rtol * tightening : own.rtol};
    if (own.default_atol) {
        // The default `rtol` is ten times the default `atol`.
        const double grown =
            std::min(own.rtol, 10 * own.atol) * cancelled_size(*this, magnitudes.low);
        fitted.atol = std::max(own.atol * shrinking(magnitudes, buffer.type), grown) * tightening;
    }
    return fitted;
}

Tolerance ExpectedOutput::tolerance(const Margin& within, Poison poison) const {
    return {.type = buffer.type,
            .atol = within.atol + more_atol,
            .rtol = within.rtol,
            // A wider margin asks whether the difference is only rounding.
            .same_bits = check.same_bits && within.atol == 0 && within.rtol == 0,
            .holes = holes,
            .poison = poison_bits(poison, buffer.type.lane_bytes)};
}

}  // namespace ktune
