#include "db/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "db/devices.hpp"
#include "db/trials.hpp"

namespace ktune {
namespace {

constexpr auto checked_by_client = "client";

void unite_params(KernelRecord& kernel, const KernelRecord& other) {
    auto theirs = other.params;
    // Either order of the params would do, but it must not depend on which came first. A T4 file
    // can only give the alphabetical one, so that one yields.
    if (std::ranges::lexicographical_compare(kernel.params, theirs, {}, &Param::name,
                                             &Param::name)) {
        std::swap(kernel.params, theirs);
    }
    for (auto& param : kernel.params) {
        const auto same = std::ranges::find(theirs, param.name, &Param::name);
        if (same == theirs.end() || same->values == param.values) continue;
        std::set all(param.values.begin(), param.values.end());
        all.insert(same->values.begin(), same->values.end());
        param.values.assign(all.begin(), all.end());
    }
    std::erase_if(kernel.constraints, [&](const std::string& constraint) {
        return std::ranges::count(other.constraints, constraint) == 0;
    });
}

/// The date decides, and the rest settles a tie.
auto trial_precedence(const Trial& trial) {
    return std::tie(trial.date_us, trial.status, trial.time_us, trial.repeats, trial.evidence);
}

std::int64_t merge_trials(Sqlite& database, ProblemRow row, const TrialStream& trials) {
    std::int64_t taken = 0;
    trials([&](const Trial& trial) {
        if (const auto known = find_trial(database, row, trial.config)) {
            const bool seen_to_fail =
                known->origin == Origin::here && known->trial.status != Status::ok;
            if (seen_to_fail || trial_precedence(trial) <= trial_precedence(known->trial)) return;
        }
        store_trial(database, row, trial, Origin::imported);
        ++taken;
    });
    return taken;
}

bool is_provisional(const Race& race) {
    return race.date_us == 0;
}

/// The race that stands in while there is no dated one.
std::optional<Race> provisional_race(Sqlite& database, ProblemRow row, std::vector<Race> races,
                                     bool has_spec) {
    std::erase_if(races,
                  [](const Race& race) { return race.checked_against == checked_by_client; });
    if (!races.empty()) {
        return std::ranges::min(races, {}, [](const Race& race) {
            return std::pair(race.winner().time_us, Json(race).dump());
        });
    }
    const auto best = has_spec ? std::nullopt : fastest_stored_trial(database, row);
    if (!best) return std::nullopt;
    return Race{.entries = {*best}, .checked_against = checked_by_client, .exact_only = true};
}

void merge_races(Sqlite& database, ProblemRow row, const std::vector<Race>& incoming,
                 bool has_spec) {
    auto races = stored_races(database, row);
    database.run("DELETE FROM races WHERE problem = ? AND date_us = 0", row);
    for (const auto& race : incoming) {
        if (std::ranges::count(races, race) != 0) continue;
        races.push_back(race);
        if (!is_provisional(race)) store_race(database, row, race);
    }
    if (!std::ranges::all_of(races, is_provisional)) return;
    if (const auto race = provisional_race(database, row, races, has_spec)) {
        store_race(database, row, *race);
    }
}

}  // namespace

void merge_kernel(Sqlite& database, KernelRecord kernel) {
    const bool has_spec = !kernel.files.main.empty();
    for (const auto& known : stored_kernels(database)) {
        const bool same_results = known.name == kernel.name && known.hash == kernel.hash;
        if (has_spec ? known.spec != kernel.spec : !same_results) continue;
        if (known.kind != KernelKind::imported) return;
        if (known.spec != kernel.spec) continue;
        kernel.registered_us = std::max(kernel.registered_us, known.registered_us);
        unite_params(kernel, known);
    }
    std::ranges::sort(kernel.constraints);
    store_kernel(database, kernel);
}

void merge_device(Sqlite& database, const Device& device) {
    database.run("UPDATE devices SET limits = ?1 WHERE id = ?2 AND (limits IS NULL OR limits > ?1)",
                 Json(device).dump(), device_row(database, device.identity));
}

std::int64_t merge_set(Sqlite& database, const ResultSet& set, const TrialStream& trials,
                       bool has_spec) {
    const auto row = problem_row(database, {set.kernel, set.hash, set.device, set.problem});
    if (const auto own = stored_inputs(database, row); !set.inputs.empty() && own != set.inputs) {
        if (!own.empty()) {
            throw InputError(
                fmt::format("{} {}: the Trials stored here under that label were made "
                            "on other files; `ktune forget` them first",
                            set.kernel, to_text(set.problem)));
        }
        store_inputs(database, row, set.inputs);
    }
    const auto taken = merge_trials(database, row, trials);
    merge_races(database, row, set.races, has_spec);
    return taken;
}

void keep_forgotten(Sqlite& database, ProblemRow row) {
    database.run(
        "INSERT INTO forgotten SELECT kernel, hash, problem, device, "
        "(SELECT ifnull(max(date_us), 0) FROM (SELECT date_us FROM trials WHERE problem = ?1 "
        "UNION ALL SELECT date_us FROM races WHERE problem = ?1)) FROM problems WHERE id = ?1 "
        "ON CONFLICT DO UPDATE SET date_us = max(date_us, excluded.date_us)",
        row);
}

bool remove_forgotten(Sqlite& database, ResultSet& set, TrialStream& trials) {
    const auto date_us = database.integer(
        "SELECT date_us FROM forgotten WHERE (kernel, hash, problem, device) = (?, ?, ?, ?)",
        set.kernel, set.hash, stored_text(set.problem), find_device_row(database, set.device));
    if (!date_us) return false;
    std::erase_if(set.races, [&](const Race& race) { return race.date_us <= *date_us; });
    trials = [all = trials, until_us = *date_us](const auto& visit) {
        all([&](const Trial& trial) {
            if (trial.date_us > until_us) visit(trial);
        });
    };
    bool emptied = set.races.empty();
    if (emptied) trials([&](const Trial& /*trial*/) { emptied = false; });
    return emptied;
}

ResultSet stored_set(Sqlite& database, const StoredProblem& stored) {
    ResultSet set{.kernel = stored.kernel,
                  .hash = stored.hash,
                  .device = stored.device,
                  .problem = stored_values(stored.problem),
                  .inputs = stored_inputs(database, stored.row),
                  .trials = stored_trials(database, stored.row),
                  .races = stored_races(database, stored.row)};
    if (!std::ranges::all_of(set.races, is_provisional)) std::erase_if(set.races, is_provisional);
    return set;
}

}  // namespace ktune
