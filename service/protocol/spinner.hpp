#pragma once

#include <chrono>

namespace ktune {

/// Watches for an event for a moment before its owner sleeps on it, since waking an idle core can
/// take longer than a whole look-up. A spin that fails has wasted time, and may have kept the other
/// side off this very core, so the next several are left out.
class Spinner {
public:
    explicit Spinner(std::chrono::microseconds limit) : limit_(limit) {}

    /// Whether `happened` became true in time.
    template <class Happened>
    bool spin(const Happened& happened) {
        if (skips_ > 0) {
            --skips_;
            return false;
        }
        const auto end = std::chrono::steady_clock::now() + limit_;
        while (!happened()) {
            if (std::chrono::steady_clock::now() < end) continue;
            skips_ = skips_after_failure;
            return false;
        }
        return true;
    }

private:
    static constexpr int skips_after_failure = 16;

    std::chrono::microseconds limit_;
    int skips_ = 0;
};

}  // namespace ktune
