#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tuner/base/random.hpp"
#include "tuner/sizes/time_law.hpp"

namespace ktune {

/// Chooses the Problems of a range to tune: each where the choice of a Config is least sure, which
/// is far from the Problems so far, and near those where the Config that was expected to win lost.
/// It works its way up from small Problems, and leaves out those that would take too long.
class RangePicker {
public:
    /// `given` is the rest of the Problem as the user gave it, so that a size whose default
    /// depends on one of `range` follows that. No Problem is chosen whose
    /// fixed costs are likely to be over `dearest_s`.
    RangePicker(std::shared_ptr<const Spec> spec, Device device, Problem given, SizeRange range,
                std::uint64_t seed, double dearest_s);

    /// Whether a Problem is of this range.
    [[nodiscard]] bool holds(const Problem& problem) const;

    /// A Problem that was tuned before, or that cannot be.
    void note_known(const Problem& problem);

    /// `cost_s` is the part of its tuning that grows with its sizes. `surprise` is the log of the
    /// expected winner's time over the real one's.
    void note_tuned(const Problem& problem, double cost_s, double surprise);

    /// Nothing if every Problem that can be afforded is close to a known one. `law` may be null.
    [[nodiscard]] std::optional<Problem> next(const TimeLaw* law);

    /// Whether the last pick passed over Problems that were not known to be affordable.
    [[nodiscard]] bool held_back() const { return held_back_; }

    /// Whether it did so with a measured cost to go by, so that they are too large or too slow.
    [[nodiscard]] bool left_out() const { return held_back_ && was_measured_; }

private:
    struct Known {
        std::vector<double> logs;
        double surprise = 0;
        std::optional<double> cost_s;
        double size_bytes = 0;
    };

    /// The canonical Problem that has the range's sizes from `sizes`, if the Spec takes it.
    [[nodiscard]] std::optional<Problem> with_sizes(const Values& sizes) const;
    [[nodiscard]] Values first() const;
    [[nodiscard]] Values draw();
    [[nodiscard]] std::optional<Problem> allowed_near(const Values& drawn, bool round) const;
    [[nodiscard]] double unsureness(const std::vector<double>& logs) const;
    [[nodiscard]] std::optional<double> size_bytes(const Problem& problem) const;
    [[nodiscard]] std::optional<double> likely_cost_s(const Problem& problem,
                                                      const TimeLaw* law) const;

    std::shared_ptr<const Spec> spec_;
    Device device_;
    Problem given_;
    SizeRange range_;
    Random random_;
    double dearest_s_;
    std::vector<Known> known_;
    std::size_t picks_ = 0;
    bool held_back_ = false;
    bool was_measured_ = false;
};

}  // namespace ktune
