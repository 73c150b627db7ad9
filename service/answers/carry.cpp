#include "service/answers/carry.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace ktune::service {
namespace {

/// A Config that `version` lacks stays as it is, so that the rule passes it over, and names a pin.
std::string carried_text(const KnownKernel& version, const Problem& problem, const Device* limits,
                         const std::string& text) {
    const auto config = stored_values(text);
    if (limits == nullptr || to_point(version.params(), config)) return text;
    try {
        const auto carried = carried_config(version.domain(problem, limits), config);
        return carried ? stored_text(*carried) : text;
    } catch (const InputError&) {
        return text;  // The device cannot take this Problem.
    }
}

/// `copy` already has the Problem as `version` writes it.
bool put_copy(Answers& answers, const KnownKernel& version, const Device* limits,
              StoredProblem copy, std::vector<TrialSummary> trials) {
    const auto problem = stored_values(copy.problem);
    const auto carry = [&](std::string& config) {
        config = carried_text(version, problem, limits, config);
    };
    copy.origin = std::exchange(copy.hash, version.record().hash);
    if (copy.pin) carry(*copy.pin);
    if (copy.winner) {
        carry(copy.winner->config);
        copy.winner->entries.clear();
    }
    std::erase_if(trials, [](const TrialSummary& trial) { return trial.status == Status::ok; });
    for (auto& trial : trials) carry(trial.config);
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
        const auto problem = carried_problem(catalog, *version, stored.hash, stored.problem);
        if (!problem) continue;
        auto copy = stored;
        copy.problem = *problem;
        if (put_copy(answers, *version, devices.limits(stored.device), std::move(copy), trials))
            changed.push_back(*problem);
    }
    auto problem = stored.problem;
    const auto study = catalog.find_id(stored.study);
    if (answers.put(std::move(stored), study, trials)) changed.push_back(std::move(problem));
    return changed;
}

}  // namespace ktune::service
