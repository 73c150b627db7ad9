#include "service/answers/answers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ktune::service {
namespace {

/// A `nearest` from half or twice the size, or further, is a miss.
constexpr double far_distance = 1;

/// Bounds a look-up at a Problem whose constraints rule out most winners.
constexpr int most_refused_neighbours = 64;

constexpr std::size_t most_parsed_configs = 4096;

}  // namespace

bool Answers::put(StoredProblem stored) {
    const std::scoped_lock lock(mutex_);
    auto& shelves = by_kernel_[stored.hash + stored.kernel];
    auto shelf = std::ranges::find(shelves, stored.device, &DeviceResults::device);
    if (shelf == shelves.end()) shelf = shelves.insert(shelf, {.device = stored.device});
    const auto [slot, added] = shelf->entries.try_emplace(std::move(stored.problem));
    if (added) shelf->unplaced.push_back(&*slot);
    auto& entry = slot->second;
    const bool changed = entry.winner != stored.winner || entry.pin != stored.pin;
    entry = {std::move(stored.winner), std::move(stored.pin)};
    return changed;
}

const std::list<Answers::DeviceResults>& Answers::shelves(const KnownKernel& kernel) const {
    const auto found = by_kernel_.find(kernel.record().hash + kernel.name());
    return found == by_kernel_.end() ? no_shelves_ : found->second;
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

Answer Answers::answer(const KnownKernel& kernel, const DeviceIdentity& identity,
                       const Device* limits, const Problem& problem) const {
    const Allowed allowed = [&](const std::string& config) {
        return kernel.allows(problem, limits, parsed(config));
    };
    Answer answer{.kernel = kernel.name(), .problem = stored_text(problem)};
    {
        const std::scoped_lock lock(mutex_);
        std::vector<const DeviceResults*> of_model;  // this driver's first
        for (const auto& shelf : shelves(kernel)) {
            if (!same_model(shelf.device, identity)) continue;
            shelf.judge_by(kernel, limits);
            of_model.insert(
                shelf.device.driver == identity.driver ? of_model.begin() : of_model.end(), &shelf);
        }
        if (exact(of_model, identity, allowed, answer)) return answer;
        const LogSizes asked(kernel, problem);
        for (const auto* shelf : of_model) {
            if (!nearest(*shelf, kernel, asked, allowed, answer)) continue;
            answer.miss |= shelf->device.driver != identity.driver;
            return answer;
        }
    }
    const auto domain = kernel.domain(problem, limits);
    answer.config = stored_text(kernel.has_spec() ? default_config(domain) : Config{});
    return answer;
}

bool Answers::exact(const std::vector<const DeviceResults*>& shelves,
                    const DeviceIdentity& identity, const Allowed& allowed, Answer& answer) {
    for (const auto* shelf : shelves) {
        const auto found = shelf->entries.find(answer.problem);
        if (found == shelf->entries.end()) continue;
        const auto& [winner, pin, winner_round, pin_round] = found->second;
        const auto allowed_now = [&](const std::string& config, std::uint64_t& round) {
            if (round != shelf->round && allowed(config)) round = shelf->round;
            return round == shelf->round;
        };
        if (pin && allowed_now(*pin, pin_round)) {
            answer = {answer.kernel, answer.problem, Source::pinned, *pin};
            answer.miss = false;
            return true;
        }
        if (!winner || answer.source == Source::tuned) continue;
        if (answer.measured && answer.measured->date_us > winner->date_us) continue;
        if (!allowed_now(winner->config, winner_round)) continue;
        answer.miss = shelf->device.driver != identity.driver;
        answer.source = answer.miss ? Source::stale : Source::tuned;
        answer.config = winner->config;
        answer.measured = winner;
        answer.tuned_for = answer.problem;
    }
    return answer.measured.has_value();
}

bool Answers::nearest(const DeviceResults& shelf, const KnownKernel& kernel, const LogSizes& asked,
                      const Allowed& allowed, Answer& answer) {
    for (const auto* entry : std::exchange(shelf.unplaced, {})) {
        LogSizes place(kernel, stored_values(entry->first));
        auto& alike = shelf.placed[place.choices];
        const double level = place.level();
        alike.emplace(level, Placed{std::move(place), entry});
    }
    const auto alike = shelf.placed.find(asked.choices);
    if (alike == shelf.placed.end()) return false;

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
    for (const auto& shelf : shelves(kernel)) identities.push_back(shelf.device);
    return identities;
}

std::optional<Problem> Answers::only_problem(const KnownKernel& kernel,
                                             const DeviceIdentity& identity) const {
    const std::scoped_lock lock(mutex_);
    for (const auto& shelf : shelves(kernel)) {
        if (shelf.device == identity && shelf.entries.size() == 1) {
            return stored_values(shelf.entries.begin()->first);
        }
    }
    return std::nullopt;
}

Answers::Summary Answers::summary(const Catalog& catalog) const {
    const std::scoped_lock lock(mutex_);
    Summary summary;
    double log_sum = 0;
    std::int64_t compared = 0;
    for (const auto& named : catalog.latest()) {
        for (const auto& shelf : shelves(*named.second)) {
            for (const auto& [problem, entry] : shelf.entries) {
                summary.answers += entry.winner || entry.pin;
                if (entry.pin || !entry.winner || !entry.winner->default_time_us) continue;
                log_sum += std::log(*entry.winner->default_time_us / entry.winner->time_us);
                ++compared;
            }
        }
    }
    if (compared > 0) summary.speedup = std::exp(log_sum / compared);
    return summary;
}

}  // namespace ktune::service
