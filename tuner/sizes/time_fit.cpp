#include "tuner/sizes/time_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tuner/sizes/size_place.hpp"

namespace ktune {
namespace {

/// How far from 0 the log of each kind of factor is expected to be.
constexpr double common_spread = 3;
constexpr double value_spread = 0.3;
constexpr double config_spread = 0.12;
constexpr double switch_spread = 0.3;
constexpr double problem_spread = 0.15;
constexpr double power_spread = 0.1;
constexpr double rounding_spread = 0.15;

/// Few sizes are rounded to few params. A power below this, halfway through the fit, is chance.
constexpr double least_rounding_power = 0.1;

/// A Trial that is off by more than this, as a log, pulls no harder.
constexpr double time_noise = 0.08;

constexpr int fit_rounds = 120;
constexpr double first_stride = 0.2;

/// Numbers that descend a gradient by Adam's rule, each with a belief about it.
class Unknowns {
public:
    /// Returns the place of the first.
    std::size_t add(std::size_t count, double spread) {
        const auto first = values.size();
        values.resize(first + count);
        states_.resize(first + count, {.firmness = 1 / (spread * spread)});
        slopes.resize(first + count);
        return first;
    }

    void believe(std::size_t place, double value) { values[place] = states_[place].belief = value; }

    /// Uses `slopes` up.
    void descend(int round) {
        constexpr double mean_decay = 0.8;
        constexpr double square_decay = 0.95;
        const double stride = first_stride * (1 - static_cast<double>(round) / fit_rounds) *
                              std::sqrt(1 - std::pow(square_decay, round + 1)) /
                              (1 - std::pow(mean_decay, round + 1));
        for (std::size_t i = 0; i < values.size(); ++i) {
            auto& state = states_[i];
            const double slope = slopes[i] + (values[i] - state.belief) * state.firmness;
            state.mean += (1 - mean_decay) * (slope - state.mean);
            state.square += (1 - square_decay) * (slope * slope - state.square);
            // The firmness keeps a number that little pulls at from being thrown about.
            values[i] -= stride * state.mean / (std::sqrt(state.square) + stride * state.firmness);
            slopes[i] = 0;
        }
    }

    std::vector<double> values;
    std::vector<double> slopes;

private:
    struct State {
        double firmness = 0;
        double belief = 0;
        double mean = 0;
        double square = 0;
    };
    std::vector<State> states_;
};

struct FitRow {
    std::size_t problem = 0;
    double log_time = 0;
    double weight = 1;
    std::vector<Term> terms;
    std::vector<std::size_t> switches;  ///< Those that are on.
    std::vector<double> paddings;       ///< The `log_padding` of each rounding.
};

struct FitConfig {
    std::vector<std::size_t> blocks;
    std::vector<FitRow> rows;
};

/// The state of one fit.
struct Fitting {
    std::size_t terms = 0;
    std::size_t switches = 0;
    std::vector<FitConfig> configs;
    std::vector<std::vector<double>> logs;  ///< Each Problem's, less `centre`, as natural logs.
    std::vector<double> centre;
    std::vector<SizeRounding> roundings;  ///< All that there may be.
    Unknowns unknowns;
    std::size_t first_switch = 0;
    std::size_t first_problem = 0;
    std::size_t first_rounding = 0;
    std::size_t first_power = 0;

    void place(const Spec& spec, const std::vector<TimedProblem>& timed);
    [[nodiscard]] std::vector<double> works() const;
    void guess_common_factors();
    void add_slopes();
    void drop_roundings_below(double power);
};

void Fitting::place(const Spec& spec, const std::vector<TimedProblem>& timed) {
    for (const auto& at : timed) {
        const auto& own = logs.emplace_back(size_logs(&spec, at.problem));
        centre.resize(own.size());
        for (std::size_t i = 0; i < own.size(); ++i) centre[i] += own[i] / timed.size();
    }
    for (auto& own : logs) {
        for (std::size_t i = 0; i < own.size(); ++i)
            own[i] = (own[i] - centre[i]) * std::numbers::ln2;
    }
}

std::vector<double> Fitting::works() const {
    std::vector<double> all;
    for (const auto& own : logs) {
        double sum = 0;
        for (std::size_t i = 0; i < own.size(); ++i)
            sum += unknowns.values[first_power + i] * own[i];
        all.push_back(std::exp(sum));
    }
    return all;
}

/// No term can be more than the time, so each starts a little under the least ratio of the two.
void Fitting::guess_common_factors() {
    const auto work = works();
    std::vector<std::vector<double>> ratios(terms);
    for (const auto& config : configs) {
        for (const auto& row : config.rows) {
            for (const auto& term : row.terms) {
                ratios[term.place].push_back(
                    row.log_time - std::log(term.amount * (term.per_work ? work[row.problem] : 1)));
            }
        }
    }
    for (std::size_t term = 0; term < terms; ++term) {
        auto& all = ratios[term];
        std::ranges::sort(all);
        // A launch that never ran is taken to cost what the first does.
        if (all.empty() && term > 0)
            unknowns.believe(term, unknowns.values[1 + (term - 1) % terms_of_step]);
        if (!all.empty()) unknowns.believe(term, all[all.size() / 10] - 1);
    }
}

void Fitting::add_slopes() {
    const auto& values = unknowns.values;
    auto& slopes = unknowns.slopes;
    const auto work = works();
    std::vector<double> switch_factors(switches * terms);
    for (std::size_t i = 0; i < switch_factors.size(); ++i)
        switch_factors[i] = std::exp(values[first_switch + i]);
    std::vector<double> weights(terms);
    std::vector<double> pulls(terms);
    std::vector<double> parts(terms);
    for (const auto& config : configs) {
        std::ranges::fill(weights, 0);
        std::ranges::fill(pulls, 0);
        for (const auto block : config.blocks) {
            for (std::size_t term = 0; term < terms; ++term) weights[term] += values[block + term];
        }
        for (auto& weight : weights) weight = std::exp(weight);
        for (const auto& row : config.rows) {
            const double own_work =
                work[row.problem] *
                std::exp(std::inner_product(row.paddings.begin(), row.paddings.end(),
                                            values.begin() + first_rounding, 0.0));
            double sum = 0;
            for (const auto& term : row.terms) {
                auto& part = parts[term.place];
                part = weights[term.place] * term.amount * (term.per_work ? own_work : 1);
                for (const auto on : row.switches) part *= switch_factors[on * terms + term.place];
                sum += part;
            }
            const double error = std::log(sum) + values[first_problem + row.problem] - row.log_time;
            const double pull = row.weight * std::clamp(error / time_noise, -1.0, 1.0) / time_noise;
            slopes[first_problem + row.problem] += pull;
            double on_work = 0;
            for (const auto& term : row.terms) {
                const double share = pull * parts[term.place] / sum;
                pulls[term.place] += share;
                on_work += term.per_work ? share : 0;
                for (const auto on : row.switches)
                    slopes[first_switch + on * terms + term.place] += share;
            }
            for (std::size_t i = 0; i < centre.size(); ++i)
                slopes[first_power + i] += on_work * logs[row.problem][i];
            for (std::size_t i = 0; i < roundings.size(); ++i)
                slopes[first_rounding + i] += on_work * row.paddings[i];
        }
        for (const auto block : config.blocks) {
            for (std::size_t term = 0; term < terms; ++term) slopes[block + term] += pulls[term];
        }
    }
}

void Fitting::drop_roundings_below(double power) {
    for (auto& value : std::span(unknowns.values).subspan(first_rounding, roundings.size())) {
        if (value < power) value = 0;
    }
}

/// On a GPU the groups show what is wasted.
std::vector<SizeRounding> possible_roundings(const Spec& spec, const Device& device,
                                             const Problem& problem) {
    if (device.type != "cpu") return {};
    std::vector<SizeRounding> roundings;
    for (const auto& param : spec.params) {
        if (param.values.size() < 2 || !param.values.front().is_integer()) continue;
        for (const auto& size : size_names(&spec, problem)) roundings.push_back({size, param.name});
    }
    return roundings;
}

double best_time_us(const TimedProblem& at) {
    double best_us = INFINITY;
    for (const auto& [config, time_us] : at.times_us) best_us = std::min(best_us, time_us);
    return best_us;
}

/// Adds a row for each Trial whose Footprint can be worked out. Returns the place of each Config.
std::map<Config, std::size_t> add_rows(Fitting& fitting, const Spec& spec, const Device& device,
                                       const std::vector<TimedProblem>& timed) {
    std::map<Config, std::size_t> places;
    std::vector<Config> configs;
    for (const auto& at : timed) {
        for (const auto& time : at.times_us) {
            if (places.try_emplace(time.first, places.size()).second) configs.push_back(time.first);
        }
    }
    fitting.configs.resize(configs.size());
    const auto formulas = FootprintFormula::of_each(spec, timed.front().problem, device, configs);
    Footprint footprint;
    double shortest_us = INFINITY;
    for (const auto& at : timed) shortest_us = std::min(shortest_us, best_time_us(at));
    for (std::size_t problem = 0; problem < timed.size(); ++problem) {
        const auto& at = timed[problem];
        SizeSlots sizes(spec, at.problem);
        const double best_us = best_time_us(at);
        const auto rounded = rounded_sizes(fitting.roundings, at.problem);
        for (const auto& [config, time_us] : at.times_us) {
            const auto place = places.at(config);
            const auto& formula = formulas[place];
            if (!formula || !formula->work_out(sizes, footprint)) continue;
            // It matters little how slow a slow Config is.
            FitRow row{problem, std::log(time_us),
                       std::sqrt(best_us / time_us * reliability(time_us, shortest_us))};
            list_terms(footprint, device, row.terms);
            row.paddings = rounding_steps(fitting.roundings, config);
            std::ranges::transform(rounded, row.paddings, row.paddings.begin(), log_padding);
            for (std::size_t i = 0; i < footprint.switches.size(); ++i) {
                if (footprint.switches[i]) row.switches.push_back(i);
            }
            fitting.configs[place].rows.push_back(std::move(row));
            fitting.terms = count_terms(footprint);
            fitting.switches = footprint.switches.size();
        }
    }
    return places;
}

}  // namespace

TimeFit::TimeFit(const Spec& spec, const Device& device, const std::vector<TimedProblem>& timed) {
    Fitting fitting;
    fitting.place(spec, timed);
    fitting.roundings = possible_roundings(spec, device, timed.front().problem);
    const auto places = add_rows(fitting, spec, device, timed);
    terms_ = fitting.terms;

    auto& unknowns = fitting.unknowns;
    unknowns.add(terms_, common_spread);
    for (const auto& [config, place] : places) {
        auto& blocks = fitting.configs[place].blocks;
        blocks = {0, config_blocks_[config] = unknowns.add(terms_, config_spread)};
        for (const auto& value : config) {
            const auto [block, added] = value_blocks_.try_emplace(value);
            if (added) block->second = unknowns.add(terms_, value_spread);
            blocks.push_back(block->second);
        }
    }
    fitting.first_switch = unknowns.add(fitting.switches * terms_, switch_spread);
    fitting.first_problem = unknowns.add(timed.size(), problem_spread);
    fitting.first_rounding = unknowns.add(fitting.roundings.size(), rounding_spread);
    fitting.first_power = unknowns.add(fitting.centre.size(), power_spread);
    for (std::size_t i = 0; i < fitting.centre.size(); ++i)
        unknowns.believe(fitting.first_power + i, 1);
    fitting.guess_common_factors();
    for (int round = 0; round < fit_rounds; ++round) {
        fitting.add_slopes();
        unknowns.descend(round);
        fitting.drop_roundings_below(round > fit_rounds / 2 ? least_rounding_power : 0);
    }

    logs_ = std::move(unknowns.values);
    const auto factors = [&](std::size_t first, std::size_t count) {
        std::vector<double> all(count);
        for (std::size_t i = 0; i < count; ++i) all[i] = std::exp(logs_[first + i]);
        return all;
    };
    for (std::size_t i = 0; i < fitting.switches; ++i)
        law_.switch_factors.push_back(factors(fitting.first_switch + i * terms_, terms_));
    problem_factors_ = factors(fitting.first_problem, timed.size());
    law_.powers.assign(logs_.begin() + fitting.first_power, logs_.end());
    law_.centre = fitting.centre;
    for (std::size_t i = 0; i < fitting.roundings.size(); ++i) {
        if (const double power = logs_[fitting.first_rounding + i]; power > 0)
            law_.roundings.emplace_back(fitting.roundings[i]).power = power;
    }
}

std::vector<double> TimeFit::weights(const Config& config) const {
    std::vector<double> all(logs_.begin(), logs_.begin() + terms_);
    const auto add = [&](const auto& blocks, const auto& key) {
        const auto block = blocks.find(key);
        if (block == blocks.end()) return;
        for (std::size_t term = 0; term < terms_; ++term) all[term] += logs_[block->second + term];
    };
    add(config_blocks_, config);
    for (const auto& value : config) add(value_blocks_, value);
    for (auto& weight : all) weight = std::exp(weight);
    return all;
}

}  // namespace ktune
