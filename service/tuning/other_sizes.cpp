#include "service/tuning/other_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace ktune::tuning {
namespace {

/// Small enough to be less than many a tile, and to cost nothing.
constexpr std::int64_t small_size = 1000;

/// Sizes below this often describe a structure, such as a filter's radius, and not an amount.
constexpr std::int64_t least_amount = 16;

/// A size that follows from the old one, or 0 to keep that.
using Resize = std::function<std::int64_t(std::int64_t)>;

bool is_prime(std::int64_t number) {
    for (std::int64_t factor = 2; factor * factor <= std::min<std::int64_t>(number, 1LL << 40);
         ++factor) {
        if (number % factor == 0) return false;
    }
    return true;
}

/// A multiple of `step` by 1 or a prime, below `size`.
std::int64_t awkward_below(std::int64_t size, std::int64_t step) {
    auto count = std::min((size - 1) / step * 2 / 3 + 1, small_size);
    while (count > 0 && (count * step >= size || !is_prime(count))) --count;
    return count * step;
}

/// A multiple of `step` by an odd prime, a little above `size`.
std::int64_t awkward_above(std::int64_t size, std::int64_t step) {
    auto count = std::max<std::int64_t>(size / step + 1, 3);
    while (!is_prime(count)) ++count;
    return count * step;
}

/// Primes first; then ever rounder sizes, for constraints such as `n % tile == 0`.
std::vector<Resize> resizes(bool larger) {
    std::vector<Resize> list;
    for (std::int64_t step = 1; step <= (1 << 20); step *= 2) {
        list.emplace_back([=](std::int64_t size) {
            if (step > 1 && step > size) return std::int64_t{0};
            return larger ? awkward_above(size, step) : awkward_below(size, step);
        });
    }
    for (const std::int64_t factor : {3, 2, 5}) {
        list.emplace_back([=](std::int64_t size) {
            return larger ? size * factor : size % factor == 0 ? size / factor : 0;
        });
    }
    return list;
}

/// The Problem without the sizes that just follow from others, as `rows = "m ** 3"` does.
Problem without_derived(const Spec& spec, const Problem& problem) {
    auto given = problem;
    for (const auto& key : spec.problem) {
        const bool names_another = std::ranges::any_of(spec.problem, [&](const ProblemKey& other) {
            return key.default_text.find(other.name) != std::string::npos;
        });
        if (!key.choices.empty() || !names_another) continue;
        auto fewer = given;
        fewer.erase(key.name);
        try {
            if (canonical_problem(spec, fewer) == problem) given = std::move(fewer);
        } catch (const InputError&) {
            // Its default does not fit the other sizes, so it was given.
        }
    }
    return given;
}

struct Sizes {
    std::vector<std::string> amounts;  ///< The least first. All the sizes, where none is large.
    std::vector<std::string> structure;
};

Sizes sort_sizes(const Spec& spec, const Problem& given) {
    Sizes sizes;
    for (const auto& key : spec.problem) {
        if (!key.choices.empty() || !given.contains(key.name)) continue;
        const bool large = given.at(key.name).integer() >= least_amount;
        (large ? sizes.amounts : sizes.structure).push_back(key.name);
    }
    if (sizes.amounts.empty()) std::swap(sizes.amounts, sizes.structure);
    std::ranges::stable_sort(sizes.amounts, {},
                             [&](const auto& name) { return given.at(name).integer(); });
    return sizes;
}

/// The changes to try on one side, the most awkward first. Equal sizes would hide a Config that
/// mixes them up, so they are moved apart, and keep their order, where the constraints allow.
std::vector<Values> size_changes(const Problem& given, std::vector<std::string> names,
                                 bool larger) {
    if (!larger) std::ranges::reverse(names);
    std::vector<Values> changes;
    for (const auto& resize : resizes(larger)) {
        Values plain;
        Values apart;
        std::int64_t last = 0;
        for (const auto& name : names) {
            const auto size = resize(given.at(name).integer());
            if (size <= 0) continue;
            const bool meets = last > 0 && (larger ? size <= last : size >= last);
            const auto further = meets ? resize(last) : 0;
            last = further > 0 ? further : size;
            plain[name] = size;
            apart[name] = last;
        }
        if (apart != plain) changes.push_back(std::move(apart));
        if (!plain.empty()) changes.push_back(std::move(plain));
    }
    return changes;
}

struct OtherProblem {
    Problem problem;
    Config default_config;
    Values changed;
};

/// The first of the changed Problems that the constraints and the device allow for `winner`.
std::optional<OtherProblem> other_problem(const Tuning& tuning, const Config& winner,
                                          const Problem& given,
                                          const std::vector<Values>& changes) {
    const auto& spec = *tuning.request.spec;
    for (const auto& changed : changes) {
        auto problem = changed;
        problem.insert(given.begin(), given.end());
        try {
            problem = canonical_problem(spec, problem);
            require_fit(spec, problem, tuning.device);
            const auto domain = make_domain(spec, problem, tuning.device);
            if (objection(domain, winner)) continue;
            return OtherProblem{problem, default_config(domain), changed};
        } catch (const InputError&) {
            // Nobody can ask for this size.
        }
    }
    return std::nullopt;
}

std::string first_line(const std::string& text) {
    return text.substr(0, text.find('\n'));
}

/// Why the winner fails at the Problem that the worker is prepared for, if it does.
std::optional<std::string> fault_at(Tuning& tuning, const Config& winner, const Values& changed) {
    const auto trial = tuning.worker.check(winner);
    if (trial.status == Status::ok) return std::nullopt;
    return fmt::format("at {} it is {}: {}", to_text(changed), to_text(trial.status),
                       first_line(trial.evidence));
}

/// Changes the small sizes too, beside the `smaller` amounts, which keep that cheap.
std::optional<std::string> check_structure(Tuning& tuning, const Config& winner, Problem given,
                                           const std::vector<std::string>& names,
                                           const Values& smaller) {
    for (const auto& [name, size] : smaller) given[name] = size;
    auto changes = size_changes(given, names, true);
    std::ranges::move(size_changes(given, names, false), std::back_inserter(changes));
    for (auto& changed : changes) changed.insert(smaller.begin(), smaller.end());
    const auto other = other_problem(tuning, winner, given, changes);
    if (!other) return std::nullopt;
    try {
        tuning.worker.prepare(other->problem, other->default_config);
    } catch (const Error&) {
        return std::nullopt;  // The kernel itself is made for the one structure.
    }
    return fault_at(tuning, winner, other->changed);
}

}  // namespace

std::optional<std::string> check_other_sizes(Tuning& tuning, const Config& winner) {
    const auto& spec = *tuning.request.spec;
    if (tuning.worker.fixed_data()) return "its data comes from files";
    const auto given = without_derived(spec, tuning.request.problem);
    const auto sizes = sort_sizes(spec, given);
    if (sizes.amounts.empty()) return std::nullopt;
    const bool smallest = given.at(sizes.amounts.back()).integer() <= 1;

    tuning.enter("checking sizes");
    Values smaller;
    for (const bool larger : {false, true}) {
        if (smallest && !larger) continue;
        const auto other =
            other_problem(tuning, winner, given, size_changes(given, sizes.amounts, larger));
        if (!other) {
            return fmt::format("the constraints and the device allow no {} size to check it at",
                               larger ? "larger" : "smaller");
        }
        try {
            tuning.worker.prepare(other->problem, other->default_config);
        } catch (const Error& error) {
            return fmt::format("at {}, {}", to_text(other->changed), first_line(error.what()));
        }
        if (auto fault = fault_at(tuning, winner, other->changed)) return fault;
        if (!larger) smaller = other->changed;
    }
    return check_structure(tuning, winner, given, sizes.structure, smaller);
}

}  // namespace ktune::tuning
