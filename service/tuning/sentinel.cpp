#include "service/tuning/sentinel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ktune::tuning {
namespace {

constexpr double look_interval_s = 1;
/// Looks take at most this share of a tuning.
constexpr double look_share = 0.05;

/// A sample is disturbed beyond this ratio to the usual time, and the jitter of a short run.
constexpr double disturbed_ratio = 1.4;
constexpr double cpu_jitter_us = 50;
constexpr double gpu_jitter_us = 3;

}  // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void Sentinel::adopt(const Config& config) {
    if (config_) return;
    config_ = config;
    sample();
}

bool Sentinel::due() const {
    return config_ &&
           seconds_since(last_look_) > std::max(look_interval_s, look_cost_s_ / look_share);
}

double Sentinel::look() {
    if (!config_ || given_up_ || sample() == 1) return 1;
    // One slow sample may be chance, or the work of our own builders.
    tuning_.wait_for_quiet();
    const double slow_down = sample();
    for (double now = slow_down; now > 1; now = sample()) {
        if (tuning_.listener.disturbed()) continue;
        given_up_ = true;
        tuning_.notes.push_back(fmt::format(
            "Something else kept the device {:.1f} times slower than usual, so the times are less "
            "sure; `ktune retune` measures afresh.",
            now));
        return 1;
    }
    return slow_down;
}

double Sentinel::sample() {
    const auto start = Clock::now();
    const auto trial = tuning_.rig.time(*config_);
    last_look_ = Clock::now();
    look_cost_s_ = seconds_since(start);
    if (trial.status != Status::ok) {
        tuning_.record(trial);
        config_.reset();
        calm_us_.clear();
        return 1;
    }
    const double jitter_us = tuning_.device.type == "cpu" ? cpu_jitter_us : gpu_jitter_us;
    if (!calm_us_.empty()) {
        const double usual_us = median(calm_us_);
        if (trial.time_us > disturbed_ratio * usual_us + jitter_us) return trial.time_us / usual_us;
    }
    calm_us_.push_back(trial.time_us);
    return 1;
}

}  // namespace ktune::tuning
