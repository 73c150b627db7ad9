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

/// The sizes to change: the amounts, or all where there is none.
std::vector<std::string> varied_sizes(const Spec& spec, const Problem& given) {
    std::vector<std::string> all;
    std::vector<std::string> amounts;
    for (const auto& key : spec.problem) {
        if (!key.choices.empty() || !given.contains(key.name)) continue;
        all.push_back(key.name);
        if (given.at(key.name).integer() >= least_amount) amounts.push_back(key.name);
    }
    return amounts.empty() ? all : amounts;
}

struct OtherProblem {
    Problem problem;
    Config default_config;
    Values changed;
};

/// The first awkward Problem on one side that the constraints and the device allow for `winner`.
std::optional<OtherProblem> other_problem(const Tuning& tuning, const Config& winner,
                                          const Problem& given,
                                          const std::vector<std::string>& sizes, bool larger) {
    const auto& spec = *tuning.request.spec;
    for (const auto& resize : resizes(larger)) {
        Values changed;
        for (const auto& name : sizes) {
            if (const auto size = resize(given.at(name).integer()); size > 0) changed[name] = size;
        }
        if (changed.empty()) continue;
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

}  // namespace

std::optional<std::string> check_other_sizes(Tuning& tuning, const Config& winner) {
    const auto& spec = *tuning.request.spec;
    if (tuning.rig.fixed_data()) return "its data comes from files";
    const auto given = without_derived(spec, tuning.request.problem);
    const auto sizes = varied_sizes(spec, given);
    if (sizes.empty()) return std::nullopt;
    const bool smallest =
        std::ranges::all_of(sizes, [&](const auto& name) { return given.at(name).integer() <= 1; });

    tuning.enter("checking sizes");
    for (const bool larger : {false, true}) {
        if (smallest && !larger) continue;
        const auto other = other_problem(tuning, winner, given, sizes, larger);
        if (!other) {
            return fmt::format("the constraints and the device allow no {} size to check it at",
                               larger ? "larger" : "smaller");
        }
        try {
            tuning.rig.prepare(other->problem, other->default_config);
        } catch (const Error& error) {
            return fmt::format("at {}, {}", to_text(other->changed), first_line(error.what()));
        }
        const auto trial = tuning.rig.check(winner);
        if (trial.status != Status::ok) {
            return fmt::format("at {} it is {}: {}", to_text(other->changed), to_text(trial.status),
                               first_line(trial.evidence));
        }
    }
    return std::nullopt;
}

}  // namespace ktune::tuning
