#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/base/checkpoint.hpp"
#include "tuner/plan/trial.hpp"

namespace ktune {

struct Param {
    std::string name;
    std::vector<Value> values;
};

/// A Config as one index into `values` for each param.
using Point = std::vector<std::uint32_t>;

/// A constraint or a limit of the device, with the Problem and the device already filled in.
struct Rule {
    std::string text;                 ///< How a message names it.
    std::vector<std::size_t> params;  ///< The only places of a Point that `allows` reads.
    std::function<bool(std::span<const std::uint32_t> point)> allows;
    /// If set, why a Point is not allowed: `tpb=1024 vpt=8`, `division by zero, with vpt=0`.
    std::function<std::string(std::span<const std::uint32_t> point)> explain;
    /// If set, Rules that together allow the same where the params in `fixed` have those values.
    /// They read fewer params, and cannot explain.
    std::function<std::vector<Rule>(const std::map<std::size_t, std::uint32_t>& fixed)> simplify;
};

/// What a Space is made from.
struct Domain {
    std::vector<Param> params;
    std::vector<Rule> rules;
    Point default_point;  ///< Each param's default, which the rules may not allow.
};

/// The Domain of params and constraints that come from no Spec, as a Study's do. The constraints
/// may name the Problem. Each param's default is its first value.
[[nodiscard]] Domain make_domain(std::vector<Param> params,
                                 const std::vector<std::string>& constraints,
                                 const Problem& problem);

[[nodiscard]] Config to_config(const Domain& domain, std::span<const std::uint32_t> point);

/// Nothing unless `config` has exactly the Domain's params, each with one of its values.
[[nodiscard]] std::optional<Point> to_point(const Domain& domain, const Config& config);
[[nodiscard]] std::optional<Point> to_point(const std::vector<Param>& params, const Config& config);

/// The place in `values` of what a user means by `given`: 2 finds 2.0, 1 finds true, and "Float"
/// finds "float".
[[nodiscard]] std::optional<std::size_t> find_value(const std::vector<Value>& values,
                                                    const Value& given);

/// `config` with `changes`, which a user typed, spelled as the params have them. Throws InputError
/// for an unknown param or value.
[[nodiscard]] Config change_config(const std::vector<Param>& params, Config config,
                                   const Values& changes);

/// Why `config` is outside the Domain, or nothing if it is inside.
[[nodiscard]] std::optional<std::string> objection(const Domain& domain, const Config& config);

/// The allowed Config closest to `default_point`. Throws InputError (`empty_space`), naming the
/// rule, when none is allowed.
[[nodiscard]] Config default_config(const Domain& domain, const Checkpoint& checkpoint = no_hurry);

/// A Config of another version of the params, as the Domain has it. It loses the params that are
/// gone, and gains the new ones as close to their defaults as the rules allow. Nothing where the
/// Domain has no such Config.
[[nodiscard]] std::optional<Config> carried_config(Domain domain, const Config& config);

}  // namespace ktune
