#include "service/tuning/awkward_sizes.hpp"

#include <algorithm>

namespace ktune::tuning {
namespace {

/// Small enough to be less than many a tile, and to cost nothing.
constexpr std::int64_t small_size = 1000;

/// Sizes below this often describe a structure, such as a filter's radius, and not an amount.
constexpr std::int64_t least_amount = 16;

constexpr std::int64_t roundest_step = 1 << 20;

bool is_prime(std::int64_t number) {
    for (std::int64_t factor = 2; factor * factor <= std::min<std::int64_t>(number, 1LL << 40);
         ++factor) {
        if (number % factor == 0) return false;
    }
    return true;
}

bool is_larger(Scale scale) {
    return scale >= Scale::just_above;
}

/// A multiple of `step` by 1 or a prime of at most `count`, or 0.
std::int64_t awkward_up_to(std::int64_t count, std::int64_t step) {
    while (count > 0 && !is_prime(count)) --count;
    return count * step;
}

/// A multiple of `step` by an odd prime, a little above `size`.
std::int64_t awkward_above(std::int64_t size, std::int64_t step) {
    auto count = std::max<std::int64_t>(size / step + 1, 3);
    while (!is_prime(count)) ++count;
    return count * step;
}

/// The awkward multiple of `step` that takes the place of `size`, or 0.
std::int64_t awkward_size(std::int64_t size, Scale scale, std::int64_t step) {
    if (step > std::max<std::int64_t>(size, 1)) return 0;
    const auto below = (size - 1) / step;
    switch (scale) {
        case Scale::tiny:
            return awkward_up_to(std::min({below * 2 / 3 + 1, below, small_size}), step);
        case Scale::quarter:
            return awkward_up_to(std::min(std::max<std::int64_t>(size / 4 / step, 1), below), step);
        case Scale::just_above:
            return awkward_above(size, step);
        case Scale::twice:
            return awkward_above(2 * size, step);
        case Scale::four_times:
            return awkward_above(4 * size, step);
    }
    return 0;
}

/// The changes to try, the most awkward first: primes, then ever rounder sizes for constraints such
/// as `n % tile == 0`, and last plain factors. Equal sizes would hide a Config that mixes them up,
/// so they are moved apart, and keep their order, where the constraints allow.
std::vector<Values> size_changes(const Problem& given, std::vector<std::string> names,
                                 Scale scale) {
    const bool larger = is_larger(scale);
    if (!larger) std::ranges::reverse(names);
    std::vector<Values> changes;
    for (std::int64_t step = 1; step <= roundest_step; step *= 2) {
        Values plain;
        Values apart;
        std::int64_t last = 0;
        for (const auto& name : names) {
            const auto size = awkward_size(given.at(name).integer(), scale, step);
            if (size <= 0) continue;
            const bool meets = last > 0 && (larger ? size <= last : size >= last);
            const auto further = !meets   ? 0
                                 : larger ? awkward_above(last, step)
                                          : awkward_up_to(last / step - 1, step);
            last = further > 0 ? further : size;
            plain[name] = size;
            apart[name] = last;
        }
        if (apart != plain) changes.push_back(std::move(apart));
        if (!plain.empty()) changes.push_back(std::move(plain));
    }
    const bool far = scale == Scale::quarter || scale == Scale::four_times;
    for (const std::int64_t factor : {far ? 4 : 3, 2, far ? 3 : 5}) {
        Values plain;
        for (const auto& name : names) {
            const auto size = given.at(name).integer();
            if (size > 0 && (larger || size % factor == 0))
                plain[name] = larger ? size * factor : size / factor;
        }
        if (!plain.empty()) changes.push_back(std::move(plain));
    }
    return changes;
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

}  // namespace

AwkwardSizes::AwkwardSizes(const Spec& spec, const Problem& problem, const Device& device,
                           const Config& winner)
    : spec_(spec), device_(device), winner_(winner), given_(without_derived(spec, problem)) {
    for (const auto& key : spec.problem) {
        if (!key.choices.empty() || !given_.contains(key.name)) continue;
        const bool large = given_.at(key.name).integer() >= least_amount;
        (large ? amounts_ : structure_).push_back(key.name);
    }
    if (amounts_.empty()) std::swap(amounts_, structure_);
    std::ranges::stable_sort(amounts_, {},
                             [&](const auto& name) { return given_.at(name).integer(); });
}

std::optional<OtherProblem> AwkwardSizes::first_allowed(const std::vector<std::string>& names,
                                                        Scale scale, const Values& fixed) const {
    for (auto& changed : size_changes(given_, names, scale)) {
        changed.insert(fixed.begin(), fixed.end());
        auto problem = changed;
        problem.insert(given_.begin(), given_.end());
        try {
            problem = canonical_problem(spec_, problem);
            const auto size_bytes = require_fit(spec_, problem, device_);
            if (!in_domain(spec_, problem, device_, winner_)) continue;
            return OtherProblem{problem, default_config(make_domain(spec_, problem, device_)),
                                changed, size_bytes};
        } catch (const InputError&) {
            // Nobody can ask for this size.
        }
    }
    return std::nullopt;
}

std::optional<OtherProblem> AwkwardSizes::find(const std::vector<std::string>& names, Scale scale,
                                               const Values& fixed) const {
    auto together = first_allowed(names, scale, fixed);
    if (names.size() < 2 || (together && together->changed.size() == fixed.size() + names.size()))
        return together;
    std::optional<OtherProblem> found;
    for (const auto& name : names) {
        if (auto further = first_allowed({name}, scale, found ? found->changed : fixed))
            found = std::move(further);
    }
    return together && (!found || together->changed.size() >= found->changed.size()) ? together
                                                                                     : found;
}

}  // namespace ktune::tuning
