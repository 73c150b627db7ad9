#include "tuner/sizes/shortlist.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "tuner/base/parallel.hpp"

namespace ktune {
namespace {

/// Weighing this many takes a look-up about 20 microseconds.
constexpr std::size_t most_candidates = 112;

/// They cost a look-up nothing, but a client must read them all.
constexpr std::size_t most_reserves = 256;

/// Candidates further behind at a Problem add nothing there.
constexpr std::size_t most_contenders = 200;
constexpr double least_contending_speed = 0.6;

/// A Problem is worth the speed of its best candidate and, for less, that of its second best, which
/// stands in where the best may not be served.
constexpr double second_worth = 0.3;

struct Contender {
    std::size_t problem = 0;
    double speed = 0;  ///< The best time there over its own.
};

struct BestTwo {
    double first = 0;
    double second = 0;

    [[nodiscard]] BestTwo with(double speed) const {
        return {std::max(first, speed), std::max(second, std::min(first, speed))};
    }
    [[nodiscard]] double worth() const { return first + second_worth * second; }
};

std::vector<std::vector<SizeRanking::Ranked>> contenders_at(const SizeRanking& all,
                                                            const std::vector<Problem>& problems) {
    constexpr std::size_t least_share = 24;
    std::vector<std::vector<SizeRanking::Ranked>> ranked(problems.size());
    const auto rank = [&](std::size_t i) { ranked[i] = all.rank(problems[i], most_contenders); };
    each_on_cores(problems.size(), rank, least_share);
    return ranked;
}

}  // namespace

SizeModel shortlisted(const SizeRanking& all, const std::vector<Problem>& problems,
                      const DefaultShares& defaults) {
    const auto& whole = all.model();
    if (whole.candidates.size() <= most_candidates) return whole;

    const auto contenders = contenders_at(all, problems);
    std::vector<std::vector<Contender>> contends(whole.candidates.size());
    for (std::size_t problem = 0; problem < problems.size(); ++problem) {
        const auto& ranked = contenders[problem];
        for (const auto& one : ranked) {
            const double speed = ranked[0].time_us / one.time_us;
            if (speed >= least_contending_speed)
                contends[one.candidate].push_back({problem, speed});
        }
    }
    std::vector<BestTwo> reached(problems.size());
    const auto gain = [&](const std::vector<Contender>& own) {
        double sum = 0;
        for (const auto& at : own)
            sum += reached[at.problem].with(at.speed).worth() - reached[at.problem].worth();
        return sum;
    };
    SizeModel model{whole.law, whole.problems, whole.problem_factors, {}};
    auto reserves = defaults;
    std::vector<double> gains(contends.size());
    while (model.candidates.size() < most_candidates) {
        std::ranges::transform(contends, gains.begin(), gain);
        const auto best = std::ranges::max_element(gains) - gains.begin();
        if (gains[best] <= 0) break;
        model.candidates.push_back(whole.candidates[best]);
        reserves.erase(whole.candidates[best].config);
        for (const auto& at : std::exchange(contends[best], {}))
            reached[at.problem] = reached[at.problem].with(at.speed);
    }
    std::multimap<double, std::size_t, std::greater<>> by_share;
    for (const auto& [config, share] : reserves) {
        if (const auto place = all.find(config)) by_share.emplace(share, *place);
    }
    while (by_share.size() > most_reserves) by_share.erase(std::prev(by_share.end()));
    for (const auto& [share, place] : by_share)
        model.candidates.emplace_back(whole.candidates[place]).is_reserve = true;
    return model;
}

}  // namespace ktune
