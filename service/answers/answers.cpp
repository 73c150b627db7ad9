#include "service/answers/answers.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <thread>
#include <unordered_set>

namespace ktune::service {
namespace {

/// A `nearest` from half or twice the size, or further, is a miss.
constexpr double far_distance = 1;

/// Bounds a look-up at a Problem whose constraints rule out most winners.
constexpr int most_refused_neighbours = 64;

/// Placing this many entries holds the lock for about 100 microseconds.
constexpr std::size_t placed_at_once = 100;
constexpr std::size_t most_parsed_configs = 4096;

}  // namespace

bool Answers::put(StoredProblem stored) {
    const std::scoped_lock lock(mutex_);
    auto& all = by_kernel_[stored.hash + stored.kernel];
    auto results = std::ranges::find(all, stored.device, &DeviceResults::device);
    if (results == all.end()) results = all.insert(results, {.device = stored.device});
    const auto [slot, added] = results->entries.try_emplace(std::move(stored.problem));
    if (added) results->unplaced.push_back(&*slot);
    auto& entry = slot->second;
    const bool changed = entry.winner != stored.winner || entry.pin != stored.pin;
    entry = {std::move(stored.winner), std::move(stored.pin)};
    return changed;
}

const std::list<Answers::DeviceResults>& Answers::results_of(const KnownKernel& kernel) const {
    const auto found = by_kernel_.find(kernel.record().hash + kernel.name());
    return found == by_kernel_.end() ? no_results_ : found->second;
}

void Answers::DeviceResults::judge_by(const KnownKernel& kernel, const Device* device) const {
    const bool same_limits = device == nullptr ? !limits : limits == *device;
    if (same_limits && spec == kernel.record().spec) return;
    spec = kernel.record().spec;
    if (!same_limits) limits = device == nullptr ? std::nullopt : std::optional(*device);
    ++round;
}

const Config& Answers::parsed(const std::string& config) const {
    if (const auto found = parsed_.find(config); found != parsed_.end()) return found->second;
    if (parsed_.size() >= most_parsed_configs) parsed_.clear();
    return parsed_.emplace(config, stored_values(config)).first->second;
}

void Answers::DeviceResults::place_some(const KnownKernel& kernel) const {
    for (std::size_t count = 0; count < placed_at_once && !unplaced.empty(); ++count) {
        LogSizes place(kernel, stored_values(unplaced.front()->first));
        auto& alike = placed[place.choices];
        const double level = place.level();
        alike.emplace(level, Placed{std::move(place), unplaced.front()});
        unplaced.pop_front();
    }
}

std::vector<const Answers::DeviceResults*> Answers::of_model(const KnownKernel& kernel,
                                                             const DeviceIdentity& identity,
                                                             const Device* limits) const {
    std::vector<const DeviceResults*> found;
    for (const auto& results : results_of(kernel)) {
        if (!same_model(results.device, identity)) continue;
        results.judge_by(kernel, limits);
        found.insert(results.device == identity ? found.begin() : found.end(), &results);
    }
    return found;
}

Answers::Allowed Answers::allowed_at(const KnownKernel& kernel, const Problem& problem,
                                     const Device* limits) const {
    return [&, limits](const std::string& config) {
        return kernel.allows(problem, limits, parsed(config));
    };
}

Answer Answers::answer(const KnownKernel& kernel, const DeviceIdentity& identity,
                       const Device* limits, const Problem& problem,
                       const Checkpoint& checkpoint) const {
    const auto allowed = allowed_at(kernel, problem, limits);
    Answer answer{.kernel = kernel.name(), .problem = stored_text(problem)};
    std::unique_lock lock(mutex_);
    const auto alike = of_model(kernel, identity, limits);
    if (find_exact(alike, identity, allowed, answer)) return answer;

    const LogSizes asked(kernel, problem);
    for (const auto* results : alike) {
        for (results->place_some(kernel); !results->unplaced.empty(); results->place_some(kernel)) {
            lock.unlock();
            checkpoint();
            std::this_thread::yield();
            lock.lock();
        }
        if (!find_nearest(*results, asked, allowed, answer)) continue;
        answer.miss |= results->device != identity;
        return answer;
    }
    lock.unlock();
    answer.config =
        kernel.has_spec() ? stored_text(kernel.default_config(problem, limits, checkpoint)) : "{}";
    return answer;
}

std::optional<Answer> Answers::exact(const KnownKernel& kernel, const DeviceIdentity& identity,
                                     const Device* limits, const Problem& problem) const {
    if (!kernel.is_readable()) return std::nullopt;
    Answer answer{.kernel = kernel.name(), .problem = stored_text(problem)};
    const std::scoped_lock lock(mutex_);
    try {
        const auto allowed = allowed_at(kernel, problem, limits);
        if (find_exact(of_model(kernel, identity, limits), identity, allowed, answer))
            return answer;
        return std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;  // `answer` refuses this Problem.
    }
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
        const auto [first, last] = only ? results.entries.equal_range(*only)
                                        : std::pair(results.entries.begin(), results.entries.end());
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

bool Answers::find_exact(const std::vector<const DeviceResults*>& all,
                         const DeviceIdentity& identity, const Allowed& allowed, Answer& answer) {
    for (const auto* results : all) {
        const auto found = results->entries.find(answer.problem);
        if (found == results->entries.end()) continue;
        const auto& [winner, pin, winner_round, pin_round] = found->second;
        const auto allowed_now = [&](const std::string& config, std::uint64_t& round) {
            if (round != results->round && allowed(config)) round = results->round;
            return round == results->round;
        };
        if (pin && allowed_now(*pin, pin_round)) {
            answer = {answer.kernel, answer.problem, Source::pinned, *pin};
            answer.miss = false;
            if (results->device != identity) answer.other_driver = results->device.driver;
            return true;
        }
        if (!winner || answer.source == Source::tuned) continue;
        if (answer.measured && answer.measured->date_us > winner->date_us) continue;
        if (!allowed_now(winner->config, winner_round)) continue;
        answer.miss = results->device != identity;
        answer.source = answer.miss ? Source::stale : Source::tuned;
        if (answer.miss) answer.other_driver = results->device.driver;
        answer.config = winner->config;
        answer.measured = winner;
        answer.tuned_for = answer.problem;
    }
    return answer.measured.has_value();
}

bool Answers::find_nearest(const DeviceResults& results, const LogSizes& asked,
                           const Allowed& allowed, Answer& answer) {
    const auto alike = results.placed.find(asked.choices);
    if (alike == results.placed.end()) return false;

    // Outward from the asked level, until the level alone is further off than the best so far.
    constexpr double nowhere = std::numeric_limits<double>::infinity();
    const auto& levels = alike->second;
    const double level = asked.level();
    auto above = levels.lower_bound(level);
    auto below = std::make_reverse_iterator(above);
    const Placed* best = nullptr;
    double least = nowhere;
    for (int refused = 0; refused < most_refused_neighbours;) {
        const double up = above == levels.end() ? nowhere : above->first - level;
        const double down = below == levels.rend() ? nowhere : level - below->first;
        if (std::min(up, down) >= least) break;
        const auto& candidate = up <= down ? (above++)->second : (below++)->second;
        const auto& winner = candidate.entry->second.winner;
        const double distance = asked.distance(candidate.place);
        if (!winner || winner->exact_only || distance >= least) continue;
        if (allowed(winner->config)) {
            best = &candidate;
            least = distance;
        } else {
            ++refused;
        }
    }
    if (best == nullptr) return false;
    answer.source = Source::nearest;
    answer.measured = best->entry->second.winner;
    answer.config = answer.measured->config;
    answer.tuned_for = best->entry->first;
    answer.miss = least >= far_distance && best->place.bucket() != asked.bucket();
    return true;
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
        if (results.device == identity && results.entries.size() == 1) {
            return stored_values(results.entries.begin()->first);
        }
    }
    return std::nullopt;
}

}  // namespace ktune::service
