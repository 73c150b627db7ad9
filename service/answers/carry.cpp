#include "service/answers/carry.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "tuner/plan/json.hpp"

namespace ktune::service {
namespace {

/// Writes the Configs of one Problem and device as a version of a built-in has them.
class ConfigCarrier {
public:
    ConfigCarrier(const KnownKernel& version, const std::string& problem, const Device* limits)
        : version_(version), problem_(stored_values(problem)), limits_(limits) {}

    /// A Config that the version lacks stays as it is, so the rule passes it over, or names the
    /// pin.
    bool carry(std::string& text) const {
        if (limits_ == nullptr) return false;
        const auto config = stored_values(text);
        if (to_point(version_.params(), config)) return true;
        try {
            const auto carried = carried_config(version_.domain(problem_, limits_), config);
            if (carried) text = stored_text(*carried);
            return carried.has_value();
        } catch (const InputError&) {
            return false;  // The device cannot take this Problem.
        }
    }

    /// The winner becomes the fastest entrant that the version has.
    void carry(Winner& winner) const {
        const auto entries = std::exchange(winner.entries, {});
        if (carry(winner.config) || entries.empty()) return;
        for (const auto& entry : Json::parse(entries).get<std::vector<Trial>>()) {
            auto config = stored_text(entry.config);
            if (!carry(config)) continue;
            winner.config = std::move(config);
            winner.time_us = entry.time_us;
            return;
        }
    }

private:
    const KnownKernel& version_;
    Problem problem_;
    const Device* limits_;
};

/// `copy` already has the Problem as `version` writes it.
bool put_copy(Answers& answers, const KnownKernel& version, const Device* limits,
              StoredProblem copy, std::vector<TrialSummary> trials) {
    const ConfigCarrier carrier(version, copy.problem, limits);
    copy.origin = std::exchange(copy.hash, version.record().hash);
    if (copy.pin) carrier.carry(*copy.pin);
    if (copy.winner) carrier.carry(*copy.winner);
    std::erase_if(trials, [](const TrialSummary& trial) { return trial.status == Status::ok; });
    for (auto& trial : trials) carrier.carry(trial.config);
    return answers.put(std::move(copy), {}, trials);
}

}  // namespace

std::optional<std::string> carried_problem(const Catalog& catalog, const KnownKernel& version,
                                           const std::string& hash, const std::string& problem) {
    if (hash == version.record().hash) return problem;
    const auto origin = catalog.find_builtin_version(version.name(), hash);
    if (!origin || !version.is_builtin()) return std::nullopt;
    const auto whole = stored_values(problem);
    auto shared = whole;
    for (const auto& key : origin->spec()->problem) {
        if (!version.has_key(key.name)) shared.erase(key.name);
    }
    try {
        if (origin->canonical(shared) != whole) return std::nullopt;
        return stored_text(version.canonical(shared));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::vector<std::string> put_results(Answers& answers, const Catalog& catalog,
                                     const DeviceList& devices, StoredProblem stored,
                                     const std::vector<TrialSummary>& trials) {
    std::vector<std::string> changed;
    std::set<std::string_view> reached;
    for (const auto& version : catalog.builtin_versions(stored.kernel)) {
        const auto& hash = version->record().hash;
        if (hash == stored.hash || !reached.insert(hash).second) continue;
        const bool is_dormant = catalog.is_dormant(version);
        if (is_dormant && !stored.pin && !answers.has_pin(stored.kernel, stored.problem)) continue;
        const auto problem = carried_problem(catalog, *version, stored.hash, stored.problem);
        if (!problem) continue;
        auto copy = stored;
        copy.problem = *problem;
        if (is_dormant) copy.winner.reset();
        if (put_copy(answers, *version, devices.limits(stored.device), std::move(copy), trials))
            changed.push_back(*problem);
    }
    auto problem = stored.problem;
    const auto study = catalog.find_id(stored.study);
    if (answers.put(std::move(stored), study, trials)) changed.push_back(std::move(problem));
    return changed;
}

}  // namespace ktune::service
