#pragma once

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "tuner/search/lookahead.hpp"
#include "tuner/search/replay.hpp"

namespace ktune {

/// Builders that take a Recording's build times, by a clock of their own.
class SimulatedPool final : public BuildPool {
public:
    SimulatedPool(const Recording& recording, std::size_t builders)
        : recording_(recording), free_at_s_(builders) {}

    [[nodiscard]] std::size_t builders() const override { return free_at_s_.size(); }
    [[nodiscard]] double now_s() const override { return now_s_; }

    [[nodiscard]] std::size_t unbuilt() override {
        return std::distance(ends_.upper_bound(now_s_), ends_.end());
    }

    bool order(const Config& config) override {
        double& free_at_s = *std::ranges::min_element(free_at_s_);
        const double build_s = recording_.build_s(config);
        free_at_s = std::max(free_at_s, now_s_) + build_s;
        ends_.emplace(free_at_s, Built{config, build_s});
        return build_s > 0;
    }

    [[nodiscard]] std::vector<Built> collect(double until_s) override {
        if (!ends_.empty()) now_s_ = std::max(now_s_, std::min(until_s, ends_.begin()->first));
        std::vector<Built> ended;
        while (!ends_.empty() && ends_.begin()->first <= now_s_) {
            ended.push_back(std::move(ends_.extract(ends_.begin()).mapped()));
        }
        return ended;
    }

    void pass(double time_s) { now_s_ += time_s; }

private:
    const Recording& recording_;
    std::vector<double> free_at_s_;  ///< By builder.
    std::multimap<double, Built> ends_;
    double now_s_ = 0;
};

}  // namespace ktune
