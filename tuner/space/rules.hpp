#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/expr/expr.hpp"
#include "tuner/space/domain.hpp"

/// How expressions become the Rules of a Domain. Private to this room.
namespace ktune {

constexpr std::size_t most_params = 64;
constexpr std::size_t most_param_values = 65'536;
constexpr std::size_t most_constraints = 1000;
constexpr std::size_t most_variables = 256;
constexpr std::int64_t most_passes = 10'000;

/// A Rule before the Problem and the device are known.
struct Condition {
    std::string text;
    Expr test;
    std::optional<Expr> passes;  ///< The test applies this many times, with `pass` counting.
    bool implied = false;        ///< It follows from a launch or a buffer; nobody wrote it.

    std::vector<std::size_t> params;  ///< The slots that are read, as Rulebook::add finds them.
    std::vector<std::size_t> others;
    bool reads_pass = false;
};

struct Rulebook {
    std::vector<Param> params;
    std::vector<std::string> variables;  ///< By slot. The params come first.
    std::size_t pass_slot = most_variables;
    std::vector<Condition> conditions;

    /// Leaves out an implied Condition that always holds, or that is there already.
    void add(Condition condition);
};

/// `values` has one for each variable; those of the params are not read.
[[nodiscard]] std::vector<Rule> make_rules(std::shared_ptr<const Rulebook> book,
                                           std::vector<Value> values);

/// Whether each of those Rules would allow `point`.
[[nodiscard]] bool all_rules_allow(std::shared_ptr<const Rulebook> book, std::vector<Value> values,
                                   std::span<const std::uint32_t> point);

/// Throws InputError unless the param has from 1 to most_param_values values, all different.
void require_sound_values(const Param& param);

/// `constraint "a < b" (a=2 b=1)`
[[nodiscard]] std::string describe_breach(const Rule& rule, std::span<const std::uint32_t> point);

/// The end of a message about a value that is not among `values`.
[[nodiscard]] std::string suggest_value(const Value& given, const std::vector<Value>& values);

}  // namespace ktune
