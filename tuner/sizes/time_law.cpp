#include "tuner/sizes/time_law.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/sizes/size_place.hpp"

namespace ktune {
namespace {

std::vector<double> named_counts(std::span<const SizeRounding> roundings,
                                 std::string SizeRounding::*name, const Values& values) {
    std::vector<double> counts(roundings.size(), 1);
    for (std::size_t i = 0; i < counts.size(); ++i) {
        const auto found = values.find(roundings[i].*name);
        if (found != values.end() && found->second.is_integer())
            counts[i] = std::max(found->second.number(), 1.0);
    }
    return counts;
}

}  // namespace

std::size_t count_terms(const Footprint& footprint) {
    return 1 + terms_of_step * footprint.steps.size();
}

void list_terms(const Footprint& footprint, const Device& device, std::vector<Term>& terms) {
    const double units = std::max<double>(device.identity.compute_units, 1);
    const bool is_cpu = device.type == "cpu";
    terms.assign(1, {0, footprint.size_bytes + 1});
    std::size_t place = 1;
    for (const auto& step : footprint.steps) {
        if (step.runs > 0) {
            const double per_unit = step.groups / units;
            const double waves = std::ceil(per_unit);
            const double share = step.runs / step.full_groups;
            terms.push_back({place, step.runs});
            terms.push_back({place + 1, step.runs * per_unit});
            terms.push_back({place + 2, is_cpu ? std::min(share * waves, step.runs) : share, true});
            terms.push_back({place + 3, (is_cpu ? step.runs / step.groups : share) * waves, true});
        }
        place += terms_of_step;
    }
}

double launch_us(double shortest_us) {
    constexpr double slowest_launch_us = 6;
    return std::min(shortest_us, slowest_launch_us);
}

double reliability(double time_us, double shortest_us) {
    const double launch_share = 2 * launch_us(shortest_us) / time_us;
    return 1 / (1 + launch_share * launch_share);
}

double log_padding(double size, double step) {
    return std::log(std::ceil(size / step) * step / size);
}

std::vector<double> rounded_sizes(std::span<const SizeRounding> roundings, const Problem& problem) {
    return named_counts(roundings, &SizeRounding::size, problem);
}

std::vector<double> rounding_steps(std::span<const SizeRounding> roundings, const Config& config) {
    return named_counts(roundings, &SizeRounding::param, config);
}

double TimeLaw::work(std::span<const double> logs) const {
    double sum = 0;
    for (std::size_t i = 0; i < std::min({logs.size(), powers.size(), centre.size()}); ++i)
        sum += powers[i] * (logs[i] - centre[i]);
    return std::exp2(sum);
}

LawAt::LawAt(const TimeLaw& law, const Spec& spec, const Device& device, const Problem& problem)
    : law_(&law),
      device_(&device),
      sizes_(spec, problem),
      rounded_(rounded_sizes(law.roundings, problem)),
      work_(law.work(size_logs(&spec, problem))) {}

/// The factor on the work.
double LawAt::padding(std::span<const double> steps) const {
    double sum = 0;
    for (std::size_t i = 0; i < rounded_.size(); ++i)
        sum += law_->roundings[i].power * log_padding(rounded_[i], steps[i]);
    return std::exp(sum);
}

std::optional<double> LawAt::time_us(const FootprintFormula& formula,
                                     std::span<const double> weights,
                                     std::span<const double> steps) {
    if (!formula.work_out(sizes_, footprint_)) return std::nullopt;
    list_terms(footprint_, *device_, terms_);
    const double work = work_ * padding(steps);
    const auto& switch_factors = law_->switch_factors;
    const auto switches = std::min(switch_factors.size(), footprint_.switches.size());
    double sum_us = 0;
    for (const auto& term : terms_) {
        if (term.place >= weights.size()) break;
        double part_us = weights[term.place] * term.amount * (term.per_work ? work : 1);
        for (std::size_t i = 0; i < switches; ++i) {
            if (footprint_.switches[i] && term.place < switch_factors[i].size())
                part_us *= switch_factors[i][term.place];
        }
        sum_us += part_us;
    }
    return sum_us;
}

}  // namespace ktune
