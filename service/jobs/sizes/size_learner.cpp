#include "service/jobs/sizes/size_learner.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "db/size_models.hpp"
#include "db/trials.hpp"
#include "service/answers/log_sizes.hpp"
#include "tuner/base/hash.hpp"

namespace ktune::service {
namespace {

/// These keep the learning under a second, and a model under a few hundred kilobytes.
constexpr std::size_t most_learned_problems = 256;
constexpr std::size_t most_learned_trials = 24'000;

/// A kernel's name and hash, a device, and choices.
using GroupKey = std::tuple<std::string, std::string, DeviceIdentity, std::string>;

/// The Problems that one model is learned from.
struct ProblemGroup {
    struct Raced {
        std::int64_t date_us = 0;
        ProblemRow row = 0;
        std::string problem;
        std::string judge;
    };

    KernelPointer kernel;
    std::vector<Raced> raced;  ///< The newest first.
};

std::map<GroupKey, ProblemGroup> read_groups(Store& store, const std::optional<std::string>& name) {
    std::map<std::tuple<std::string, std::string, DeviceIdentity>, std::vector<ProblemGroup::Raced>>
        found;
    store.with_database([&](Sqlite& database) {
        each_stored_problem(database, {.kernel = name}, [&](StoredProblem&& stored) {
            if (!stored.winner || stored.winner->exact_only) return;
            found[{stored.kernel, stored.hash, stored.device}].push_back(
                {stored.winner->date_us, stored.row, std::move(stored.problem),
                 stored.winner->judge});
        });
    });
    std::map<GroupKey, ProblemGroup> groups;
    const auto catalog = store.catalog();
    for (auto& [owner, all] : found) {
        const auto& [kernel_name, hash, device] = owner;
        // Parsing a Spec is not worth it where nothing is wanted or can be learned.
        if (!name && all.size() < least_learned_problems) continue;
        const auto kernel = catalog->find_hash(kernel_name, hash);
        if (!kernel || !kernel->has_spec() || !kernel->is_readable()) continue;
        std::ranges::sort(all, std::greater(),
                          [](const auto& one) { return std::tie(one.date_us, one.problem); });
        for (auto& raced : all) {
            auto& group = groups[{kernel_name, hash, device,
                                  LogSizes(*kernel, stored_values(raced.problem)).choices}];
            group.kernel = kernel;
            if (group.raced.size() < most_learned_problems) group.raced.push_back(std::move(raced));
        }
    }
    return groups;
}

std::string results_hash(Store& store, const ProblemGroup& group) {
    ContentHash hash;
    store.with_database([&](Sqlite& database) {
        for (const auto& raced : group.raced) {
            hash.add(raced.problem + std::to_string(raced.date_us));
            hash.add(std::to_string(count_trials(database, raced.row)));
        }
    });
    return hash.text();
}

/// The fastest Trials that the race's own judge passed. A race's times are the better ones.
TimedProblem read_times(Sqlite& database, const ProblemGroup::Raced& raced, std::size_t most) {
    TimedProblem timed{stored_values(raced.problem)};
    auto trials = stored_trials(database, raced.row);
    std::erase_if(trials, [&](const Trial& trial) {
        return trial.status != Status::ok || trial.time_us <= 0 ||
               summarize(trial).judge != raced.judge;
    });
    std::ranges::stable_sort(trials, {}, &Trial::time_us);
    trials.resize(std::min(trials.size(), most));
    for (auto& trial : trials) timed.times_us[std::move(trial.config)] = trial.time_us;
    for (const auto& entry : newest_race(database, raced.row).value_or(Race{}).entries) {
        if (entry.time_us > 0) timed.times_us[entry.config] = entry.time_us;
    }
    return timed;
}

std::optional<SizeLearning> learn_group(Store& store, const GroupKey& key,
                                        const ProblemGroup& group) {
    const auto& [name, hash, identity, choices] = key;
    StoredSizeModel stored{name, hash, identity, choices, results_hash(store, group)};
    std::vector<TimedProblem> timed;
    for (const auto& raced : group.raced) {
        auto times = store.with_database([&](Sqlite& database) {
            return read_times(database, raced, most_learned_trials / group.raced.size());
        });
        if (!times.times_us.empty() && group.kernel->is_canonical(times.problem))
            timed.push_back(std::move(times));
    }
    std::ranges::sort(timed, {}, &TimedProblem::problem);

    const auto devices = store.devices();
    const auto* device = devices->limits(identity);
    std::optional<SizeLearning> learning;
    if (device != nullptr && !timed.empty())
        learning.emplace(group.kernel->spec(), *device, std::move(timed));
    if (learning && learning->is_telling()) stored.model = learning->model().text();
    store.set_size_model(stored);
    return learning;
}

void refresh_groups(Store& store, const std::optional<std::string>& kernel) {
    auto groups = read_groups(store, kernel);
    std::erase_if(groups, [](const auto& group) {
        return group.second.raced.size() < least_learned_problems;
    });
    auto models =
        store.with_database([&](Sqlite& database) { return stored_size_models(database, kernel); });
    for (auto& stored : models) {
        const auto group = groups.find({stored.kernel, stored.hash, stored.device, stored.choices});
        if (group == groups.end()) {
            stored.model.clear();
            store.set_size_model(stored);
        } else if (results_hash(store, group->second) == stored.results) {
            groups.erase(group);
        }
    }
    for (const auto& [key, group] : groups) std::ignore = learn_group(store, key, group);
}

}  // namespace

std::optional<SizeLearning> learn_sizes(Store& store, const Target& target) {
    const auto& kernel = *target.kernel;
    auto groups = read_groups(store, kernel.name());
    const auto group = groups.find({kernel.name(), kernel.record().hash, target.identity,
                                    LogSizes(kernel, target.problem).choices});
    if (group == groups.end()) return std::nullopt;
    group->second.kernel = target.kernel;
    return learn_group(store, group->first, group->second);
}

void refresh_size_models(Context& context, const std::optional<std::string>& kernel) {
    try {
        refresh_groups(context.store, kernel);
    } catch (const Error& error) {
        context.log.warning(std::string("cannot learn from the stored Trials: ") + error.what());
    }
}

}  // namespace ktune::service
