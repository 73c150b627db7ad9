#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/plan/trial.hpp"
#include "tuner/space/space.hpp"

namespace ktune {

/// Chooses what to try next. The same seed, Trials and build times give the same Configs.
class Strategy {
public:
    virtual ~Strategy() = default;

    /// A Config never handed out or told before, or nothing once the Space is spent. Several may
    /// be out at once.
    [[nodiscard]] virtual std::optional<Config> ask() = 0;

    /// Trials may be told in any order, failed ones and stored ones that were never asked for too.
    /// One outside the Space is ignored.
    virtual void tell(const Trial& trial) = 0;

    /// How long a Config took to build, which may be known before its Trial is.
    virtual void tell_build(const Config& /*config*/, double /*build_s*/) {}

    /// Whether more Trials are unlikely to pay. It ends a search that has no budget.
    [[nodiscard]] virtual bool converged() const = 0;
};

/// Trials of the same kernel at another size, on another device or driver, or before an edit.
using History = std::vector<Trial>;

struct SearchOptions {
    std::string strategy = "auto";
    std::uint64_t seed = 0;
    std::optional<std::int64_t> budget;  ///< Trials in all, stored ones included, where known.
    std::vector<Config> first;           ///< Handed out next after the default, if in the Space.
    std::vector<History> histories;      ///< The most alike first.
};

/// The strategy that `auto` stands for here, or the one named. Throws InputError for an unknown
/// one.
[[nodiscard]] std::string strategy_name(const Space& space, const SearchOptions& options);

/// The names that SearchOptions::strategy takes.
[[nodiscard]] std::vector<std::string> strategy_names();

/// Every strategy hands out the default Config first.
[[nodiscard]] std::unique_ptr<Strategy> make_strategy(const Space& space,
                                                      const SearchOptions& options);

}  // namespace ktune
