#include "service/answers/answers.hpp"

#include <algorithm>
#include <set>
#include <thread>
#include <unordered_set>

namespace ktune::service {
namespace {

/// Lets other look-ups in while a long list of new entries is placed.
void place_all(const AnswerRule& rule, const KnownKernel& kernel,
               std::unique_lock<std::mutex>& lock, const Checkpoint& checkpoint) {
    for (const auto* results : rule.alike()) {
        while (results->place_some(kernel)) {
            lock.unlock();
            checkpoint();
            std::this_thread::yield();
            lock.lock();
        }
    }
}

/// Another version may have been asked for while the lock was free.
void resume(const AnswerRule& rule, const KnownKernel& kernel, const Device* limits) {
    for (const auto* results : rule.alike()) results->use_with(kernel, limits);
}

}  // namespace

bool Answers::put(StoredProblem stored, const KernelPointer& study,
                  const std::vector<TrialSummary>& trials) {
    const std::scoped_lock lock(mutex_);
    auto& results = results_for(stored.kernel, stored.hash, stored.device, stored.origin);
    auto& entry = results.entry(std::move(stored.problem));
    for (const auto& trial : trials) results.add_trial(entry, trial);
    auto& known = entry.second;
    const auto id_of = [](const KernelPointer& version) {
        return version ? version->record().spec : "";
    };
    if (known.winner == stored.winner && known.pin == stored.pin &&
        id_of(known.study) == id_of(study))
        return false;

    if (stored.pin && stored.origin.empty()) {
        pins_[{stored.kernel, entry.first}].emplace(stored.hash, stored.device);
    } else if (known.pin && stored.origin.empty()) {
        pins_[{stored.kernel, entry.first}].erase({stored.hash, stored.device});
    }
    known = {std::move(stored.winner), std::move(stored.pin), study};
    // A Study's version decides for its Problem under every driver.
    if (study) {
        for (const auto& other : results_of(stored.kernel, stored.hash)) other.start_round();
    }
    return true;
}

std::optional<std::vector<std::string>> Answers::add_trial(const ResultKey& key,
                                                           const TrialSummary& trial) {
    const std::scoped_lock lock(mutex_);
    auto& own = results_for(key.kernel, key.hash, key.device);
    const auto& all = results_of(key.kernel, key.hash);
    const bool ever_failed =
        trial.status != Status::ok || std::ranges::any_of(all, [&](const auto& results) {
            return !results.failures(trial.config).empty();
        });
    own.add_trial(own.entry(stored_text(key.problem)), trial);
    // A Trial of one judge may decide whether all that another has judged still holds.
    const bool touches_all = own.has_several_judges();
    if (!ever_failed && !touches_all) return std::nullopt;

    std::vector<std::string> problems{stored_text(key.problem)};
    for (const auto& results : all) {
        if (!same_model(results.device, key.device)) continue;
        for (const auto& [problem, stored] : results.entries()) {
            const bool raced =
                stored.winner && (stored.winner->config == trial.config ||
                                  stored.winner->entries.find(trial.config) != std::string::npos);
            if (touches_all || raced || stored.pin == trial.config) problems.push_back(problem);
        }
    }
    return problems;
}

bool Answers::put(const StoredSizeModel& stored) {
    const std::scoped_lock lock(mutex_);
    return results_for(stored.kernel, stored.hash, stored.device)
        .set_size_model(stored.choices, stored.model);
}

const std::list<DeviceResults>& Answers::results_of(const std::string& name,
                                                    const std::string& hash) const {
    const auto found = by_kernel_.find(hash + name);
    return found == by_kernel_.end() ? no_results_ : found->second;
}

const std::list<DeviceResults>& Answers::results_of(const KnownKernel& kernel) const {
    return results_of(kernel.name(), kernel.record().hash);
}

DeviceResults& Answers::results_for(const std::string& name, const std::string& hash,
                                    const DeviceIdentity& device, const std::string& origin) {
    auto& all = by_kernel_[hash + name];
    const auto found = std::ranges::find_if(all, [&](const DeviceResults& results) {
        return results.device == device && results.origin == origin;
    });
    return found == all.end() ? all.emplace_back(device, origin) : *found;
}

AnswerRule Answers::rule_for(const KnownKernel& kernel, const DeviceIdentity& identity,
                             const Device* limits, const Problem& problem) const {
    std::vector<const DeviceResults*> alike;
    for (const auto& results : results_of(kernel)) {
        if (!same_model(results.device, identity)) continue;
        results.use_with(kernel, limits);
        alike.insert(results.is_own(identity) ? alike.begin() : alike.end(), &results);
    }
    return {kernel, identity, limits, problem, std::move(alike), parsed_};
}

bool Answers::find_exact(AnswerRule& rule, const KnownKernel& kernel,
                         const DeviceIdentity& identity, Pins pins) const {
    if (pins == Pins::ignore) return rule.find_measured();
    if (rule.find_pin()) return true;
    const auto pinned =
        pins_.empty() ? pins_.end() : pins_.find({kernel.name(), rule.answer.problem});
    const auto is_left_behind = [&](const PinPlace& pin) {
        return pin.first != kernel.record().hash && same_model(pin.second, identity);
    };
    if (pinned != pins_.end() && std::ranges::any_of(pinned->second, is_left_behind)) {
        rule.answer.warn(
            "This Problem has a pin for another version of the kernel, which is not served. "
            "Pin it again, or remove it with `ktune forget --pins`.");
    }
    return rule.find_measured();
}

Answer Answers::answer(const KnownKernel& kernel, const DeviceIdentity& identity,
                       const Device* limits, const Problem& problem,
                       const Checkpoint& checkpoint) const {
    std::unique_lock lock(mutex_);
    auto rule = rule_for(kernel, identity, limits, problem);
    if (find_exact(rule, kernel, identity, Pins::count)) return std::move(rule.answer);
    place_all(rule, kernel, lock, checkpoint);
    resume(rule, kernel, limits);
    if (rule.find_nearest()) return std::move(rule.answer);

    lock.unlock();
    const auto config =
        kernel.has_spec() ? stored_text(kernel.default_config(problem, limits, checkpoint)) : "{}";
    lock.lock();
    resume(rule, kernel, limits);
    rule.find_default(config);
    return std::move(rule.answer);
}

std::optional<Answer> Answers::exact(const KnownKernel& kernel, const DeviceIdentity& identity,
                                     const Device* limits, const Problem& problem,
                                     Pins pins) const {
    if (!kernel.is_readable()) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    try {
        auto rule = rule_for(kernel, identity, limits, problem);
        if (!find_exact(rule, kernel, identity, pins)) return std::nullopt;
        if (rule.answer.measured) rule.add_reach();
        return std::move(rule.answer);
    } catch (const InputError&) {
        return std::nullopt;  // `answer` refuses this Problem.
    }
}

std::optional<Config> Answers::closest_winner(const KnownKernel& kernel,
                                              const DeviceIdentity& identity, const Device* limits,
                                              const Problem& problem) const {
    std::unique_lock lock(mutex_);
    auto rule = rule_for(kernel, identity, limits, problem);
    place_all(rule, kernel, lock, no_hurry);
    resume(rule, kernel, limits);
    return rule.find_unchecked() ? std::optional(stored_values(rule.answer.config)) : std::nullopt;
}

std::vector<Config> Answers::likely_winners(const KnownKernel& kernel,
                                            const DeviceIdentity& identity, const Device* limits,
                                            const Problem& problem, std::size_t count) const {
    const auto choices = LogSizes(kernel, problem).choices;
    std::vector<Config> configs;
    const std::scoped_lock lock(mutex_);
    const auto rule = rule_for(kernel, identity, limits, problem);
    for (const auto* results : rule.alike()) {
        const auto* learned = results->learned(choices, kernel);
        if (learned == nullptr) continue;
        for (const auto& one : learned->ranking.rank(problem, count - configs.size())) {
            const auto& config = learned->ranking.model().candidates[one.candidate].config;
            if (kernel.allows(problem, limits, config)) configs.push_back(config);
        }
    }
    return configs;
}

bool Answers::judge_stands(const KnownKernel& kernel, const DeviceIdentity& identity,
                           const Device* limits, const Problem& problem,
                           const std::optional<Config>& judge) const {
    if (judge && judge->empty()) return true;
    const std::scoped_lock lock(mutex_);
    const auto rule = rule_for(kernel, identity, limits, problem);
    return std::ranges::any_of(rule.alike(), [&](const DeviceResults* results) {
        const auto* entry =
            results->is_own(identity) ? results->find(rule.answer.problem) : nullptr;
        if (entry == nullptr) return false;
        return judge ? rule.verdicts().judge_stands(*results, *entry, stored_text(*judge))
                     : rule.verdicts().unnamed_judge_stands(*results, *entry);
    });
}

std::map<DeviceIdentity, std::vector<const std::string*>> Answers::problems(
    const KnownKernel& kernel, const DeviceList& devices, bool old_drivers,
    const std::optional<std::string>& only) const {
    std::map<DeviceIdentity, std::vector<const std::string*>> found;
    std::unique_lock lock(mutex_);
    for (const auto& results : results_of(kernel)) {
        const auto here = devices.index_of_model(results.device);
        std::set identities{here ? devices.present[*here].identity : results.device};
        if (old_drivers) identities.insert(results.device);
        const auto& entries = results.entries();
        const auto [first, last] =
            only ? entries.equal_range(*only) : std::pair(entries.begin(), entries.end());
        for (const auto& identity : identities) {
            auto& texts = found[identity];
            for (auto entry = first; entry != last; ++entry) texts.push_back(&entry->first);
        }
    }
    lock.unlock();
    for (auto& [identity, texts] : found) {
        std::unordered_set<std::string_view> seen;
        std::erase_if(texts, [&](const std::string* text) { return !seen.insert(*text).second; });
    }
    return found;
}

bool Answers::has_pin(const std::string& kernel, const std::string& problem) const {
    const std::scoped_lock lock(mutex_);
    const auto found = pins_.empty() ? pins_.end() : pins_.find({kernel, problem});
    return found != pins_.end() && !found->second.empty();
}

std::vector<DeviceIdentity> Answers::devices(const KnownKernel& kernel) const {
    const std::scoped_lock lock(mutex_);
    std::vector<DeviceIdentity> identities;
    for (const auto& results : results_of(kernel)) identities.push_back(results.device);
    return identities;
}

std::optional<Problem> Answers::only_problem(const KnownKernel& kernel,
                                             const DeviceIdentity& identity) const {
    const std::scoped_lock lock(mutex_);
    for (const auto& results : results_of(kernel)) {
        if (results.device == identity && results.entries().size() == 1) {
            return stored_values(results.entries().begin()->first);
        }
    }
    return std::nullopt;
}

}  // namespace ktune::service
