#include "service/answers/named_version.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

namespace ktune::service {

bool has_results_on(const Answers& answers, const KnownKernel& version,
                    const DeviceIdentity& identity) {
    return std::ranges::any_of(answers.devices(version), [&](const DeviceIdentity& device) {
        return same_model(device, identity);
    });
}

KernelPointer version_meant(const Answers& answers, const Catalog& catalog,
                            const KernelPointer& named, const DeviceIdentity& identity,
                            const Problem& problem) {
    if (named->record().kind != KernelKind::imported) return named;
    auto versions = catalog.answering(named);
    if (versions.size() == 1) return named;
    std::erase_if(versions, [&](const KernelPointer& version) {
        return !has_results_on(answers, *version, identity);
    });
    if (versions.empty()) return named;
    // A newer Spec is an edit of the older, whose results it ends on this device.
    const auto with_spec = std::ranges::find_if(versions, &KnownKernel::has_spec);
    if (with_spec != versions.end()) return *with_spec;
    if (versions.size() == 1) return versions.front();

    // A pin goes first, then a winner, then the newer race, then the faster. Other tuners' files
    // have no race, so among those the faster wins.
    const auto own = versions.front()->canonical(problem);
    const auto precedence = [&](const KernelPointer& version) {
        const auto& hash = version->record().hash;
        const auto answer = answers.exact(*version, identity, nullptr, own);
        const auto measured = answer ? answer->measured : std::nullopt;
        return std::tuple(answer && !measured, answer.has_value(), measured ? measured->date_us : 0,
                          measured ? -measured->time_us : 0.0, hash);
    };
    return *std::ranges::max_element(versions, {}, precedence);
}

}  // namespace ktune::service
