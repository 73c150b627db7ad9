#pragma once

#include <optional>
#include <vector>

#include "service/tuning/tuning.hpp"

namespace ktune::tuning {

/// Times one fixed Config again and again, which shows when another program or throttling slows
/// the device.
class DisturbanceWatch {
public:
    explicit DisturbanceWatch(Tuning& tuning) : tuning_(tuning) {}

    /// Takes `config`, which is correct, as the fixed one, unless there is one.
    void adopt(const Config& config);

    /// Whether enough work has been done to be worth a look.
    [[nodiscard]] bool due() const;

    /// How many times slower than usual the device is; 1 when it is undisturbed. A disturbance is
    /// waited out before this returns. If the listener will not wait, that is noted, and this and
    /// every later look give 1.
    double look();

private:
    /// How many times slower than usual the median of some samples is, or 1 within the tolerance.
    double slow_down(std::size_t most_samples);

    Tuning& tuning_;
    std::optional<Config> config_;
    std::vector<double> calm_us_;
    Clock::time_point last_look_;
    double look_cost_s_ = 0;
    bool given_up_ = false;
};

}  // namespace ktune::tuning
