#include "service/methods/read_target.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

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

void aim_at_row(Target& target, std::size_t index) {
    target.index = index;
    target.identity = target.devices->present[index].identity;
}

/// A Study's or an import's own devices come first, and a Spec's present ones.
void aim_at_text(Target& target, const std::string& text, const std::vector<DeviceIdentity>& own) {
    const bool labelled = target.kernel && !target.kernel->has_spec();
    if (const auto label = std::ranges::find(own, DeviceIdentity{.name = text});
        label != own.end()) {
        return aim_at_identity(target, *label);
    }
    if (const auto row = parse_value(text); row.is_integer() && text.size() <= 2) {
        return aim_at_row(target, target.devices->checked_index(row.integer()));
    }
    std::vector<DeviceIdentity> present;
    for (const auto& device : target.devices->present) present.push_back(device.identity);
    const auto among_present =
        labelled && match_device(own, text) ? std::nullopt : match_device(present, text);
    if (among_present) return aim_at_row(target, *among_present);
    if (const auto stored = match_device(own, text)) {
        const auto here = target.devices->index_of_model(own[*stored]);
        return here ? aim_at_row(target, *here) : aim_at_identity(target, own[*stored]);
    }
    if (!labelled) target.devices->refuse(text);
    target.identity = {.name = text};
}

void aim_at_default(Target& target, const std::vector<DeviceIdentity>& own) {
    const auto& devices = *target.devices;
    if (own.empty()) return aim_at_row(target, devices.default_index());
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

}  // namespace

KernelPointer read_kernel(const Store& store, const RequestFields& params) {
    if (const auto id = params.text("spec")) return store.catalog()->by_id(*id);
    return store.catalog()->by_name(params.required_text("kernel"));
}

Target read_device(const Store& store, const RequestFields& params, KernelPointer kernel) {
    Target target{.kernel = std::move(kernel), .devices = store.devices()};
    const auto own = [&] {
        if (target.kernel) return store.answers()->devices(*target.kernel);
        std::vector<DeviceIdentity> all;
        const auto catalog = store.catalog();
        for (const auto& named : catalog->latest()) {
            std::ranges::move(store.answers()->devices(*named.second), std::back_inserter(all));
        }
        return all;
    };
    const auto* device = params.find("device");
    if (device == nullptr) {
        // With no driver, a Spec's stored results name the device too.
        const bool stored =
            target.kernel && (!target.kernel->has_spec() || target.devices->present.empty());
        aim_at_default(target, stored ? own() : std::vector<DeviceIdentity>{});
    } else if (device->is_object()) {
        aim_at_identity(target, read_identity(*device));
    } else if (device->is_number_integer()) {
        aim_at_row(target, target.devices->checked_index(device->get<std::int64_t>()));
    } else if (device->is_string()) {
        aim_at_text(target, *device, own());
    } else {
        RequestFields::refuse("device", "an index, a name or an identity");
    }
    return target;
}

Target read_target(const Store& store, const RequestFields& params, const Inputs& inputs) {
    auto target = read_device(store, params, read_kernel(store, params));
    target.problem = target.kernel->canonical(params.values("problem"), inputs);
    if (target.problem.empty() && !target.kernel->has_spec()) {
        target.problem =
            store.answers()->only_problem(*target.kernel, target.identity).value_or(Problem{});
    }
    return target;
}

}  // namespace ktune::service
