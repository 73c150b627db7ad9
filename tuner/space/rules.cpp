#include "tuner/space/rules.hpp"

#include <algorithm>
#include <array>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

/// What all the Rules of a Domain share.
struct RuleInputs {
    std::shared_ptr<const Rulebook> book;
    std::vector<Value> values;
};

/// One Condition at one Point. It lives on the stack, so that Rules need no lock and no heap.
class ConditionAtPoint {
public:
    ConditionAtPoint(const RuleInputs& inputs, const Condition& condition,
                     std::span<const std::uint32_t> point)
        : book_(*inputs.book), condition_(condition) {
        for (const auto slot : condition.others) slots_[slot] = &inputs.values[slot];
        for (const auto slot : condition.params)
            slots_[slot] = &book_.params[slot].values[point[slot]];
    }

    bool holds() {
        if (!condition_.passes) return condition_.test.holds(slots_);
        const auto passes = condition_.passes->integer(slots_);
        if (!passes || *passes > most_passes) return false;
        if (!condition_.reads_pass) return *passes <= 0 || condition_.test.holds(slots_);
        slots_[book_.pass_slot] = &pass_;
        for (std::int64_t pass = 0; pass < *passes; ++pass) {
            pass_ = pass;
            if (!condition_.test.holds(slots_)) return false;
        }
        return true;
    }

    std::string explanation() {
        holds();  // Stops at the pass that fails.
        Values read;
        for (const auto* slots : {&condition_.params, &condition_.others}) {
            for (const auto slot : *slots) read[book_.variables[slot]] = *slots_[slot];
        }
        try {
            if (!condition_.passes ||
                condition_.passes->whole().evaluate(slots_).integer() <= most_passes) {
                static_cast<void>(condition_.test.evaluate(slots_));
            }
            return to_text(read);
        } catch (const InputError& error) {
            return error.what() + (read.empty() ? "" : ", with " + to_text(read));
        }
    }

private:
    const Rulebook& book_;
    const Condition& condition_;
    Value pass_;
    std::array<const Value*, most_variables> slots_;  // Only those that are read are set.
};

/// One Rule for each part of an `and` that is left once all that is known is filled in.
std::vector<Rule> simplified_rules(const std::shared_ptr<const RuleInputs>& inputs,
                                   const Condition& condition,
                                   const std::map<std::size_t, std::uint32_t>& fixed) {
    const auto& params = inputs->book->params;
    std::array<const Value*, most_variables> known{};
    for (const auto slot : condition.others) known[slot] = &inputs->values[slot];
    for (const auto& [slot, place] : fixed) known[slot] = &params[slot].values[place];
    std::vector<Rule> rules;
    for (const auto& part : condition.test.given(known).conjuncts()) {
        const Condition rest{.test = part, .params = part.reads()};
        rules.push_back({.params = rest.params, .allows = [inputs, rest](auto point) {
                             return ConditionAtPoint(*inputs, rest, point).holds();
                         }});
    }
    return rules;
}

}  // namespace

void Rulebook::add(Condition condition) {
    const auto both =
        condition.passes ? compose("a and b", {*condition.passes, condition.test}) : condition.test;
    for (const auto slot : both.reads()) {
        (slot < params.size() ? condition.params : condition.others).push_back(slot);
        condition.reads_pass |= slot == pass_slot;
    }
    const auto repeats = [&](const Condition& earlier) {
        return earlier.params == condition.params && earlier.others == condition.others &&
               earlier.test.fingerprint() == condition.test.fingerprint() &&
               (!earlier.passes || (condition.passes && earlier.passes->fingerprint() ==
                                                            condition.passes->fingerprint()));
    };
    const bool always_holds = condition.test.reads().empty() && condition.test.holds({});
    if (condition.implied && (always_holds || std::ranges::any_of(conditions, repeats))) return;
    conditions.push_back(std::move(condition));
}

std::vector<Rule> make_rules(std::shared_ptr<const Rulebook> book, std::vector<Value> values) {
    const auto inputs =
        std::make_shared<const RuleInputs>(RuleInputs{std::move(book), std::move(values)});
    std::vector<Rule> rules;
    rules.reserve(inputs->book->conditions.size());
    for (const auto& condition : inputs->book->conditions) {
        if (condition.implied && condition.params.empty() &&
            ConditionAtPoint(*inputs, condition, {}).holds())
            continue;
        rules.push_back({
            .text = condition.text,
            .params = condition.params,
            .allows =
                [inputs, &condition](auto point) {
                    return ConditionAtPoint(*inputs, condition, point).holds();
                },
            .explain =
                [inputs, &condition](auto point) {
                    return ConditionAtPoint(*inputs, condition, point).explanation();
                },
        });
        if (condition.passes) continue;
        rules.back().simplify = [inputs, &condition](const auto& fixed) {
            return simplified_rules(inputs, condition, fixed);
        };
    }
    return rules;
}

bool all_rules_allow(std::shared_ptr<const Rulebook> book, std::vector<Value> values,
                     std::span<const std::uint32_t> point) {
    const RuleInputs inputs{std::move(book), std::move(values)};
    return std::ranges::all_of(inputs.book->conditions, [&](const Condition& condition) {
        return ConditionAtPoint(inputs, condition, point).holds();
    });
}

std::string describe_breach(const Rule& rule, std::span<const std::uint32_t> point) {
    const auto explanation = rule.explain ? rule.explain(point) : "";
    return explanation.empty() ? rule.text : rule.text + " (" + explanation + ")";
}

}  // namespace ktune
