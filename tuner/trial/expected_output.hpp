#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tuner/spec/fixture.hpp"
#include "tuner/trial/backend.hpp"

namespace ktune {

/// The two numbers of a tolerance.
struct Margin {
    double atol = 0;
    double rtol = 0;

    [[nodiscard]] Margin times(double factor) const { return {atol * factor, rtol * factor}; }
    [[nodiscard]] Margin at_least(const Margin& other) const;
};

/// How large the floats of a buffer are, leaving out zeros and what is not finite. Quantiles keep a
/// few huge values from deciding the tolerance of all the others.
struct Magnitudes {
    bool any_finite = true;
    bool both_signs = false;
    double low = 0;  ///< An eighth are smaller.
    double median = 0;
    double high = 0;  ///< An eighth are larger.
    double largest = 0;
};

/// What one `out` or `inout` buffer, or one field of its structs, must hold after a run, and how
/// closely.
struct ExpectedOutput {
    Buffer buffer;
    Check check;  ///< The default Config's.
    std::unique_ptr<DeviceMemory> values;
    bool from_file = false;
    bool holes = false;    ///< The reference may leave some values unwritten.
    double more_atol = 0;  ///< What a host reference allows for its data's own rounding.
    Magnitudes magnitudes;
    double tightening = 1;      ///< The factor on an `atol` or `rtol` that the Spec leaves open.
    std::string tightened_for;  ///< What would have passed without that.
    Margin rounding;            ///< The largest difference that rounding can account for.
    bool is_stand_in = false;   ///< The values equal a constant, an input or the first contents.
    Difference last;

    /// Works out `magnitudes` and `rounding` from `values`. The longest input has `input_size`
    /// elements, which tells how long a sum may be.
    void measure(std::int64_t input_size);

    /// That of a Config's own Check, with the defaults fitted to the expected values.
    [[nodiscard]] Margin margin(const Check& own) const;

    [[nodiscard]] Tolerance tolerance(const Margin& within, Poison poison) const;
};

/// The step from 1 to the next float of the type.
[[nodiscard]] double epsilon_of(const Type& type);

/// Some thousands of the first `count` elements, in runs from all over them, or all if they are no
/// more. Buffers of the same `type` and `count` are read at the same places.
[[nodiscard]] std::vector<std::byte> read_sample(const DeviceMemory& memory, const Type& type,
                                                 std::int64_t count);

}  // namespace ktune
