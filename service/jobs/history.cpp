#include "service/jobs/history.hpp"

#include <algorithm>
#include <cmath>

#include "db/trials.hpp"
#include "service/answers/carry.hpp"

namespace ktune::service {
namespace {

constexpr std::size_t most_histories = 4;
constexpr std::size_t most_considered_histories = 64;

/// Fewer Trials than this rank nothing.
constexpr std::int64_t shortest_history = 3;

/// How little another result says about the Target. A unit is about what a size 16 times off costs.
double unlikeness(const Target& target, const StoredProblem& other) {
    const auto& device = target.identity;
    double sum = other.hash == target.kernel->record().hash ? 0 : 0.5;
    if (same_model(other.device, device)) {
        sum += other.device == device ? 0 : 0.1;
    } else {
        sum += other.device.vendor == device.vendor && other.device.platform == device.platform ? 2
                                                                                                : 4;
    }
    const auto problem = stored_values(other.problem);
    for (const auto& [name, value] : target.problem) {
        const auto theirs = problem.find(name);
        if (theirs != problem.end() && theirs->second == value) continue;
        if (theirs != problem.end() && is_size(target.kernel->spec_or_null(), name, value) &&
            theirs->second.is_integer()) {
            sum += std::abs(std::log2(std::max(value.number(), 0.5) /
                                      std::max(theirs->second.number(), 0.5))) /
                   4;
        } else {
            sum += 1;
        }
    }
    return sum;
}

}  // namespace

Past read_past(Store& store, const Target& target, std::int64_t since_us) {
    const auto key = target.key();
    const auto problem = stored_text(key.problem);
    const auto catalog = store.catalog();
    return store.with_database([&](Sqlite& database) {
        Past past;
        std::vector<std::pair<double, ProblemRow>> others;
        std::optional<ProblemRow> own;
        std::optional<ProblemRow> raced;
        std::int64_t raced_us = 0;
        bool is_carried = false;
        each_stored_problem(database, {.kernel = key.kernel}, [&](StoredProblem&& stored) {
            const bool alike =
                same_model(stored.device, key.device) &&
                carried_problem(*catalog, *target.kernel, stored.hash, stored.problem) == problem;
            if (alike && stored.winner && stored.winner->date_us > raced_us) {
                raced = stored.row;
                raced_us = stored.winner->date_us;
                is_carried = stored.hash != key.hash;
            }
            if (alike && stored.hash == key.hash && stored.device == key.device) {
                own = stored.row;
                if (stored.winner) past.served = stored_values(stored.winner->config);
            } else {
                others.emplace_back(unlikeness(target, stored), stored.row);
            }
        });
        if (raced) {
            const auto race = newest_race(database, *raced).value();
            for (const auto& entry : race.entries) {
                const auto config =
                    is_carried ? carried_config(target.domain(), entry.config) : entry.config;
                if (config) past.leaders.push_back(*config);
            }
            if (is_carried && !past.served && !past.leaders.empty()) past.served = past.leaders[0];
        }
        if (own) {
            History earlier;
            for (auto& trial : stored_trials(database, *own)) {
                (trial.date_us < since_us ? earlier : past.stored).push_back(std::move(trial));
            }
            if (!earlier.empty()) past.histories.push_back(std::move(earlier));
        }
        std::ranges::sort(others);
        others.resize(std::min(others.size(), most_considered_histories));
        for (const auto& [rank, row] : others) {
            if (past.histories.size() == most_histories) break;
            if (count_trials(database, row) >= shortest_history) {
                past.histories.push_back(stored_trials(database, row));
            }
        }
        return past;
    });
}

std::optional<EarlierRow> earlier_row(const Store& store, Sqlite& database, const Target& target) {
    const auto catalog = store.catalog();
    if (catalog->current(target.kernel) != target.kernel) return std::nullopt;
    auto key = target.key();
    const auto own_hash = key.hash;
    const auto problem = stored_text(target.problem);
    for (const auto& version : catalog->builtin_versions(key.kernel)) {
        const auto theirs = carried_problem(*catalog, *version, own_hash, problem);
        key.hash = version->record().hash;
        if (key.hash == own_hash || !theirs) continue;
        key.problem = stored_values(*theirs);
        const auto row = find_problem_row(database, key);
        if (row && count_trials(database, *row) > 0) return EarlierRow{version, *row};
    }
    return std::nullopt;
}

}  // namespace ktune::service
