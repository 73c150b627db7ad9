#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "tuner/search/strategy.hpp"

namespace ktune {

/// A Config that is ready for its Trial.
struct Built {
    Config config;
    double build_s = 0;  ///< 0 where no builder has built it.
};

/// Builds Configs beside the Trials: worker processes in a Job, and a simulation in a replay.
class BuildPool {
public:
    virtual ~BuildPool() = default;

    /// How many programs it can build at once. With 0 it is given no Config.
    [[nodiscard]] virtual std::size_t builders() const = 0;

    /// The programs that are being built or wait for a builder.
    [[nodiscard]] virtual std::size_t unbuilt() = 0;

    /// Since the search began.
    [[nodiscard]] virtual double now_s() const = 0;

    /// Returns whether the Config needs a program that no earlier one needed.
    virtual bool order(const Config& config) = 0;

    /// The Configs whose builds have ended since the last call, in that order. If there is none, it
    /// waits for one, but not past `until_s`.
    [[nodiscard]] virtual std::vector<Built> collect(double until_s) = 0;
};

struct SearchLimits {
    std::optional<std::int64_t> trials;  ///< New ones.
    std::optional<double> time_s;        ///< Counts only once there is a Trial, new or stored.
    /// No build runs beside a Trial, as on a CPU, where it would spoil the time.
    bool in_batches = false;
};

/// Runs a strategy ahead of the Trials, so that builders have work, and ends the search. The same
/// seed, Trials, times and order of completion give the same Configs.
class Lookahead {
public:
    Lookahead(const Space& space, const SearchOptions& options, const SearchLimits& limits,
              BuildPool& pool);

    /// Gives the builders work. next() does so too.
    void ask_ahead();

    /// Brings the time limit forward, to this long from now.
    void end_within(double time_s);

    /// The Config to try, or nothing once the search has ended. Builds may then still be running.
    [[nodiscard]] std::optional<Built> next();

    /// The Trial of what next() gave or, before the search, a stored one.
    void tell(const Trial& trial);

    /// What ended the search: "budget", "converged" or "exhausted".
    [[nodiscard]] const char* stopped() const { return stopped_; }

private:
    /// The mean of some seconds.
    struct Pace {
        double total_s = 0;
        double count = 0;
    };

    [[nodiscard]] const char* reason_to_stop() const;
    [[nodiscard]] std::size_t reach() const;
    [[nodiscard]] std::int64_t open_places() const;
    [[nodiscard]] bool wants_more() const;
    void collect(double until_s);
    [[nodiscard]] Built hand_out(const std::deque<Built>::iterator& ready);

    std::unique_ptr<Strategy> strategy_;
    SearchLimits limits_;
    BuildPool& pool_;
    bool guided_;
    std::set<Config> named_;  ///< The default and SearchOptions::first.

    std::map<Config, std::int64_t> out_;  ///< Asked for and not handed out, numbered as asked.
    std::deque<Built> ready_;             ///< Those of them that are built.
    std::set<std::int64_t> owed_;         ///< The numbers of those that are named.
    std::int64_t asked_ = 0;
    std::int64_t made_ = 0;
    std::int64_t furthest_ = 0;  ///< The highest number handed out.
    bool any_trial_ = false;
    bool spent_ = false;
    const char* stopped_ = nullptr;

    Pace builds_;
    Pace trials_;
    std::optional<double> handed_out_s_;
};

}  // namespace ktune
