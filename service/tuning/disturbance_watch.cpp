#include "service/tuning/disturbance_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/median.hpp"

namespace ktune::tuning {
namespace {

constexpr double look_interval_s = 1;
/// Looks take at most this share of a tuning.
constexpr double look_share = 0.05;

/// A time is disturbed beyond this ratio to the usual one, and the jitter of a short run.
struct Tolerance {
    double ratio;
    double jitter_us;
};
constexpr Tolerance cpu_tolerance{1.7, 50};
constexpr Tolerance gpu_tolerance{1.4, 3};

/// One sample on a shared CPU is often twice the next, so a look takes several, where they are
/// cheap.
constexpr std::size_t first_samples = 3;
constexpr std::size_t confirming_samples = 9;
constexpr double longest_look_s = 0.2;

}  // namespace

void DisturbanceWatch::adopt(const Config& config) {
    if (config_) return;
    config_ = config;
    slow_down(first_samples);
}

bool DisturbanceWatch::due() const {
    return config_ &&
           seconds_since(last_look_) > std::max(look_interval_s, look_cost_s_ / look_share);
}

double DisturbanceWatch::look() {
    if (given_up_ || slow_down(1) == 1) return 1;
    // One slow sample may be chance, or the work of our own builders.
    tuning_.wait_for_quiet();
    const double first = slow_down(confirming_samples);
    double latest = first;
    while (latest > 1 && tuning_.listener.disturbed()) latest = slow_down(confirming_samples);
    if (latest == 1) return first;
    given_up_ = true;
    tuning_.notes.push_back(fmt::format(
        "Something else kept the device {:.1f} times slower than usual, so the times are less "
        "sure; `ktune retune` measures afresh.",
        latest));
    return 1;
}

double DisturbanceWatch::slow_down(std::size_t most_samples) {
    if (!config_) return 1;
    const auto start = Clock::now();
    std::vector<double> samples_us;
    do {
        const auto trial = tuning_.worker.time(*config_);
        if (trial.status != Status::ok) {
            tuning_.record(trial);
            config_.reset();
            calm_us_.clear();
            return 1;
        }
        samples_us.push_back(trial.time_us);
    } while (samples_us.size() < most_samples && seconds_since(start) < longest_look_s);
    last_look_ = Clock::now();
    look_cost_s_ = seconds_since(start);

    const double time_us = median(samples_us);
    const double calm_median_us = calm_us_.empty() ? time_us : median(calm_us_);
    const auto tolerance = tuning_.device.type == "cpu" ? cpu_tolerance : gpu_tolerance;
    if (time_us > tolerance.ratio * calm_median_us + tolerance.jitter_us)
        return time_us / calm_median_us;
    calm_us_.push_back(time_us);
    return 1;
}

}  // namespace ktune::tuning
