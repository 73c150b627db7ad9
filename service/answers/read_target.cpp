#include "service/answers/read_target.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>
#include "service/answers/named_version.hpp"
#include "tuner/plan/device_match.hpp"

namespace ktune::service {
namespace {

DeviceIdentity read_identity(const Json& object) {
    const RequestFields fields(object);
    return {.platform = fields.text("platform").value_or(""),
            .vendor = fields.text("vendor").value_or(""),
            .name = fields.required_text("name"),
            .compute_units = fields.whole("compute_units", 0).value_or(0),
            .driver = fields.text("driver").value_or("")};
}

std::optional<Language> language_meant(const Target& target) {
    const auto& kernel = target.kernel;
    if (!kernel || !kernel->has_spec() || !kernel->is_readable()) return std::nullopt;
    return kernel->spec()->language;
}

void aim_at_row(Target& target, std::size_t index) {
    target.index = index;
    target.identity = target.devices->present[index].identity;
}

void aim_at_text(Target& target, const std::string& text, const std::vector<DeviceIdentity>& own) {
    const bool labelled = target.kernel && !target.kernel->has_spec();
    const auto match = match_device(text, target.devices->identities(), own, labelled,
                                    target.devices->boards(), language_meant(target));
    if (match.row) return aim_at_row(target, target.devices->checked_index(*match.row));
    if (match.absent != nullptr) return aim_at_identity(target, *match.absent);
    if (!labelled) target.devices->refuse(text, language_meant(target));
    target.identity = {.name = text};
}

void aim_at_default(Target& target, const std::vector<DeviceIdentity>& own) {
    const auto& devices = *target.devices;
    if (own.empty()) return aim_at_row(target, devices.default_index(language_meant(target)));
    if (std::ranges::all_of(own, [&](const auto& other) { return same_model(other, own[0]); })) {
        const auto here = devices.index_of_model(own[0]);
        return here ? aim_at_row(target, *here) : aim_at_identity(target, own.back());
    }
    std::string names;
    for (const auto& identity : own) {
        const auto here = devices.index_of_model(identity);
        if (here && *here == devices.default_index()) return aim_at_row(target, *here);
        names += fmt::format("{}\"{}\"", names.empty() ? "" : ", ", identity.name);
    }
    throw InputError(fmt::format("\"{}\" has results on several devices; name one of {}",
                                 target.kernel->name(), names),
                     "unknown_device");
}

std::vector<KernelPointer> versions_asked(const Knowledge& known, const RequestFields& params,
                                          const KernelPointer& kernel) {
    if (params.find("spec") != nullptr) return {kernel};
    return known.catalog()->answering(kernel);
}

/// The Problem of all results with no Spec on the Target's device, if they have just one.
Problem only_stored_problem(const Knowledge& known, const RequestFields& params,
                            const Target& target) {
    const auto answers = known.answers();
    std::set<Problem> problems;
    for (const auto& version : versions_asked(known, params, target.kernel)) {
        if (version->has_spec() || !has_results_on(*answers, *version, target.identity)) continue;
        problems.insert(answers->only_problem(*version, target.identity).value_or(Problem{}));
    }
    return problems.size() == 1 ? *problems.begin() : Problem{};
}

}  // namespace

KernelPointer read_kernel(const Knowledge& known, const RequestFields& params) {
    if (const auto id = params.text("spec")) return known.catalog()->by_id(*id);
    return known.catalog()->by_name(params.required_text("kernel"));
}

Target read_device(const Knowledge& known, const RequestFields& params, KernelPointer kernel) {
    Target target{.kernel = std::move(kernel), .devices = known.devices()};
    const auto own = [&] {
        std::vector<DeviceIdentity> all;
        const auto add = [&](const KernelPointer& named) {
            for (const auto& version : versions_asked(known, params, named)) {
                for (auto& identity : known.answers()->devices(*version)) {
                    if (std::ranges::count(all, identity) == 0) all.push_back(std::move(identity));
                }
            }
        };
        if (target.kernel) {
            add(target.kernel);
        } else {
            const auto catalog = known.catalog();
            for (const auto& named : catalog->latest()) add(named.second);
        }
        return all;
    };
    const auto* device = params.find("device");
    if (device == nullptr) {
        // With no driver, a Spec's stored results name the device too.
        const auto language = language_meant(target);
        const bool stored = target.kernel && (!language || !target.devices->has(*language));
        aim_at_default(target, stored ? own() : std::vector<DeviceIdentity>{});
    } else if (device->is_object()) {
        auto identity = read_identity(*device);
        if (identity.driver.empty())
            identity = with_present_driver(identity, target.devices->identities());
        aim_at_identity(target, std::move(identity));
    } else if (device->is_number_integer()) {
        aim_at_row(target, target.devices->checked_index(device->get<std::int64_t>()));
    } else if (device->is_string()) {
        aim_at_text(target, *device, own());
    } else {
        RequestFields::refuse("device", "an index, a name or an identity");
    }
    return target;
}

Target read_target(const Knowledge& known, const RequestFields& params, const Inputs& inputs,
                   const Checkpoint& checkpoint) {
    const auto named = read_kernel(known, params);
    named->expect_parsed(checkpoint);  // Its language chooses the device.
    auto target = read_device(known, params, named);
    const auto take_version = [&](const Problem& problem) {
        if (params.find("spec") != nullptr) return;
        target.kernel =
            version_meant(*known.answers(), *known.catalog(), named, target.identity, problem);
    };
    const auto given = params.values("problem");
    take_version(given);
    target.kernel->expect_parsed(checkpoint);
    target.problem = target.kernel->canonical(given, inputs);
    if (target.problem.empty() && !target.kernel->has_spec()) {
        target.problem = only_stored_problem(known, params, target);
        take_version(target.problem);
    }
    return target;
}

Filter read_filter(const Knowledge& known, const RequestFields& params) {
    Filter filter;
    if (params.find("kernel") != nullptr || params.find("spec") != nullptr) {
        filter.kernel = read_kernel(known, params);
        filter.versions = {filter.kernel};
        filter.by_id = params.find("spec") != nullptr;
    } else {
        const auto catalog = known.catalog();
        for (const auto& named : catalog->latest()) filter.versions.push_back(named.second);
    }
    if (params.find("device") != nullptr)
        filter.model = read_device(known, params, filter.kernel).identity;
    return filter;
}

}  // namespace ktune::service
