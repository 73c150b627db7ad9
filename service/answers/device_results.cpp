#include "service/answers/device_results.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "tuner/plan/json.hpp"

namespace ktune::service {
namespace {

/// Placing this many entries holds the lock for about 100 microseconds.
constexpr std::size_t placed_at_once = 100;

const std::vector<Failure> no_failures;
const std::string no_judge;

std::uint64_t pass_key(const ProblemEntry& entry, const std::string& config) {
    return std::hash<std::string>()(entry.first + config);
}

}  // namespace

ProblemResults::Derived& ProblemResults::derived() const {
    if (!derived_if_any) derived_if_any = std::make_unique<Derived>();
    return *derived_if_any;
}

const std::vector<ProblemResults::RunnerUp>& ProblemResults::runners_up() const {
    auto& parsed_runners_up = derived().runners_up;
    if (parsed_runners_up) return *parsed_runners_up;
    std::vector<RunnerUp> read;
    if (winner && !winner->entries.empty()) {
        for (const auto& entry : Json::parse(winner->entries).get<std::vector<Trial>>()) {
            auto config = stored_text(entry.config);
            if (config != winner->config) read.push_back({std::move(config), entry.time_us});
        }
    }
    return parsed_runners_up.emplace(std::move(read));
}

const SizeRange& ProblemResults::range() const {
    auto& parsed_range = derived().range;
    if (!parsed_range) parsed_range = Json::parse(winner.value().range).get<SizeRange>();
    return *parsed_range;
}

ProblemEntry& DeviceResults::entry(std::string problem) {
    const auto [slot, added] = entries_.try_emplace(std::move(problem));
    if (added) unplaced_.push_back(&*slot);
    return *slot;
}

const ProblemEntry* DeviceResults::find(const std::string& problem) const {
    const auto found = entries_.find(problem);
    return found == entries_.end() ? nullptr : &*found;
}

void DeviceResults::add_trial(ProblemEntry& entry, const TrialSummary& trial) {
    if (const auto earlier = failures_.find(trial.config); earlier != failures_.end()) {
        std::erase_if(earlier->second,
                      [&](const Failure& failure) { return failure.at == &entry; });
    }
    const auto* judge = trial.judge.empty() ? &no_judge : &*judges_.insert(trial.judge).first;
    if (trial.status == Status::ok) {
        passes_[pass_key(entry, trial.config)] = judge;
    } else {
        passes_.erase(pass_key(entry, trial.config));
        failures_[trial.config].push_back(
            {&entry, trial.status, trial.inferred, trial.checks, judge});
    }
}

const std::vector<Failure>& DeviceResults::failures(const std::string& config) const {
    const auto found = failures_.find(config);
    return found == failures_.end() ? no_failures : found->second;
}

const std::string* DeviceResults::passed(const ProblemEntry& entry,
                                         const std::string& config) const {
    const auto found = passes_.find(pass_key(entry, config));
    return found == passes_.end() ? nullptr : found->second;
}

void DeviceResults::use_with(const KnownKernel& kernel, const Device* limits) const {
    const bool same_limits = limits == nullptr ? !limits_ : limits_ == *limits;
    if (same_limits && spec_ == kernel.record().spec) return;
    spec_ = kernel.record().spec;
    if (!same_limits) limits_ = limits == nullptr ? std::nullopt : std::optional(*limits);
    learned_.clear();
    start_round();
}

ProblemResults::Remembered& DeviceResults::remembered(const ProblemEntry& entry) const {
    auto& known = entry.second.remembered;
    if (known.round != round_) known = {.round = round_};
    return known;
}

bool DeviceResults::place_some(const KnownKernel& kernel) const {
    for (std::size_t count = 0; count < placed_at_once && !unplaced_.empty(); ++count) {
        LogSizes place(kernel, stored_values(unplaced_.front()->first));
        auto& alike = placed_[place.choices];
        const double level = place.level();
        alike.emplace(level, Placed{std::move(place), unplaced_.front()});
        unplaced_.pop_front();
    }
    return !unplaced_.empty();
}

const DeviceResults::Levels* DeviceResults::levels(const std::string& choices) const {
    const auto found = placed_.find(choices);
    return found == placed_.end() ? nullptr : &found->second;
}

bool DeviceResults::set_size_model(const std::string& choices, const std::string& text) {
    learned_.erase(choices);
    if (text.empty()) return size_models_.erase(choices) > 0;
    return std::exchange(size_models_[choices], text) != text;
}

const LearnedSizes* DeviceResults::learned(const std::string& choices,
                                           const KnownKernel& kernel) const {
    const auto text = size_models_.find(choices);
    if (text == size_models_.end() || !limits_ || !kernel.has_spec()) return nullptr;
    auto found = learned_.find(choices);
    if (found == learned_.end())
        found = learned_.emplace(choices, LearnedSizes::read(text->second, kernel, *limits_)).first;
    return found->second ? &*found->second : nullptr;
}

}  // namespace ktune::service
